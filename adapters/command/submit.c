/* `kind: grader`. The judge stores nothing, so one call takes a ticket to its verdict. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "adapters/command/answer.h"
#include "adapters/command/exchange.h"
#include "protocol/base/text.h"
#include "protocol/problem/outcome.h"

static json_object *describe_ticket(const struct ticket *ticket)
{
    const struct submission *submission = ticket->submission;
    json_object *description = json_new_object();

    json_set_string(description, "jobId", submission->job_id);
    json_set_string(description, "submissionId", submission->submission_id);
    if (submission->is_probe)
        json_set_bool(description, "probe", true);
    json_set_string(description, "problemType", submission->problem_type);
    json_set_string(description, "language", ticket_language(ticket));
    json_set_string(description, "fileName", submission->file_name);
    json_set_string(description, "package", submission->package_folder);
    json_set(description, "props", json_object_get(submission->props));
    json_set(description, "problemVersionProps",
             json_object_get(submission->problem_version_props));
    json_set(description, "config", json_object_get(submission->config));
    return description;
}

static bool is_spelled_as_json(const char *number)
{
    const char *whole = number + (*number == '-');
    const char *end = whole + strspn(whole, "0123456789");

    return end > whole && (*whole != '0' || end == whole + 1) &&
           (*end != '.' || isdigit((unsigned char)end[1]));
}

/* json-c reads NaN, Infinity, 1., -.5 and 01.5, and would write them out again, which is not JSON.
 */
static bool has_sound_numbers(json_object *value)
{
    if (json_object_is_type(value, json_type_array)) {
        for (size_t i = 0; i < json_object_array_length(value); i++)
            if (!has_sound_numbers(json_object_array_get_idx(value, i)))
                return false;
    } else if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach (value, name, member) {
            (void)name;
            if (!has_sound_numbers(member))
                return false;
        }
    }
    return !json_object_is_type(value, json_type_double) ||
           (isfinite(json_object_get_double(value)) && is_spelled_as_json(json_print(value)));
}

/* The document as JSON in valid UTF-8, or NULL. */
static char *print_document(json_object *document, struct error *error)
{
    if (!has_sound_numbers(document)) {
        error_write(error, "it has a number that is not finite, or not written as JSON requires");
        return NULL;
    }

    const char *text = json_print(document);
    return text_clean(text, strlen(text), SIZE_MAX);
}

static bool is_container(json_object *value)
{
    return json_object_is_type(value, json_type_object) ||
           json_object_is_type(value, json_type_array);
}

static bool read_details(json_object *answer, struct result *result, struct error *error)
{
    json_object *given = json_object_object_get(answer, "details");
    bool is_text = json_object_is_type(given, json_type_string);

    if (!given)
        return true;
    if (!is_container(given) && !is_text)
        return error_set(error, "\"details\" is not an object, an array or a string");

    json_object *details = is_text ? json_parse(json_object_get_string(given),
                                                (size_t)json_object_get_string_len(given), error)
                                   : json_object_get(given);
    bool is_wrong_type = details && !is_container(details);
    if (is_container(details))
        result->details = print_document(details, error);
    json_object_put(details);
    if (is_wrong_type)
        return error_set(error, "\"details\" holds no object or array");
    return result->details || error_prefix(error, "\"details\"");
}

static bool read_extra(json_object *answer, struct result *result, struct error *error)
{
    json_object *given = json_object_object_get(answer, "extra");

    if (!given)
        return true;
    if (!json_object_is_type(given, json_type_object))
        return error_set(error, "\"extra\" is not an object");

    char *text = print_document(given, error);
    if (text)
        result->extra = json_parse(text, strlen(text), error);
    free(text);
    return result->extra || error_prefix(error, "\"extra\"");
}

/* A grader that has found no tests passes every one of them. */
static bool check_points(const struct result *result, struct error *error)
{
    return result->max_score > 0 ||
           text_equal(result->verdict, test_reason_verdict(REASON_COMPILATION_ERROR)) ||
           text_equal(result->verdict, test_reason_verdict(REASON_POLICY_VIOLATION)) ||
           error_set(error, "it gave 0 points of 0, as if it had no tests");
}

static bool read_result(void *subject, json_object *answer, struct error *error)
{
    struct result *result = subject;

    return answer_require(answer, "verdict", error) && answer_require(answer, "score", error) &&
           answer_require(answer, "maxScore", error) &&
           answer_text(answer, "verdict", KIB, &result->verdict, error) &&
           answer_number(answer, "score", &result->score, error) &&
           answer_number(answer, "maxScore", &result->max_score, error) &&
           answer_text(answer, "log", BUILD_LOG_BYTES, &result->log, error) &&
           read_details(answer, result, error) && read_extra(answer, result, error) &&
           result_check(result, error) && check_points(result, error);
}

struct call *command_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                            void *context)
{
    struct question question = {
        .document = describe_ticket(ticket),
        .source_path = ticket->submission->source_path,
        .source_name = ticket->language ? ticket->language->file_name : NULL,
        .folder = ticket->folder,
        .read_result = read_result,
        .ticket = ticket,
    };

    return exchange_start((struct command_backend *)judge, &question, done, context);
}
