#include "adapters/uva/problem_type.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "protocol/base/text.h"

/* In the order of the form's values, which start at 1. */
static const char *const languages[] = {"c89-gcc",    "java8",     "cpp98-gcc",
                                        "pascal-fpc", "cpp11-gcc", "python3"};

static int64_t language_value(const char *id)
{
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        if (text_equal(id, languages[i]))
            return (int64_t)i + 1;
    return 0;
}

int64_t uva_listed_language(const struct backend_language *language)
{
    const char *id = language->judge_id;

    if (id && text_is_made_of(id, "0123456789", 2))
        return strtol(id, NULL, 10);
    return language_value(id ? id : language->id);
}

void uva_add_languages(struct string_list *ids)
{
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        string_list_add(ids, languages[i]);
}

json_object *uva_props(int64_t problem)
{
    json_object *props = json_new_object(), *uva = json_new_object();

    json_set_int(uva, "problemNumber", problem);
    json_set_string(props, "type", UVA_TYPE);
    json_set(props, "uva", uva);
    return props;
}

static bool read_problem(json_object *props, int64_t *problem, struct error *error)
{
    if (json_has(props, "type") && !text_equal(json_member_string(props, "type"), UVA_TYPE))
        return error_set(error, "the props of the problem's version are not of type " UVA_TYPE);
    if (!json_member_int(json_member(props, "uva", json_type_object), "problemNumber", problem) ||
        *problem <= 0)
        return error_set(error, "the problem's version names no problem; its props must be like "
                                "{\"type\":\"" UVA_TYPE "\",\"uva\":{\"problemNumber\":100}}");
    return true;
}

/* A member that is left out passes. */
static bool is_list_of_strings(json_object *object, const char *name)
{
    json_object *list = json_member(object, name, json_type_array);

    for (size_t i = 0; list && i < json_object_array_length(list); i++)
        if (!json_object_is_type(json_object_array_get_idx(list, i), json_type_string))
            return false;
    return list || !json_has(object, name);
}

static bool check_config(json_object *config, struct error *error)
{
    json_object *scoring = json_member(config, "scoring", json_type_object);

    if (config && !json_object_is_type(config, json_type_object))
        return error_set(error, "the assignment's config is not an object");
    if (!is_list_of_strings(config, "languages"))
        return error_set(error, "the assignment's config.languages is not a list of strings");
    if ((!scoring && json_has(config, "scoring")) ||
        !is_list_of_strings(scoring, "acceptedVerdicts"))
        return error_set(error, "the assignment's config.scoring.acceptedVerdicts is not a list "
                                "of strings");
    return true;
}

static bool read_language(const struct ticket *ticket, int64_t *value, struct error *error)
{
    const char *id = ticket->submission->language;
    struct string_list known = {0};

    if (!id)
        return error_set(error, "the submission names no language");
    *value = ticket->language ? uva_listed_language(ticket->language) : language_value(id);
    if (*value)
        return true;

    uva_add_languages(&known);
    char *offer = string_list_join(&known, ", ");
    error_write(error, "UVa has no language \"%.80s\"; it has %s", id, offer);
    free(offer);
    string_list_clear(&known);
    return false;
}

/* NULL for a list that is left out or empty, which both stand for the default. */
static json_object *given_list(json_object *object, const char *name)
{
    json_object *list = json_member(object, name, json_type_array);

    return list && json_object_array_length(list) > 0 ? list : NULL;
}

static bool list_has(json_object *list, const char *text,
                     int (*compare)(const char *, const char *))
{
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        const char *item = json_object_get_string(json_object_array_get_idx(list, i));

        if (item && compare(item, text) == 0)
            return true;
    }
    return false;
}

/* Whether the assignment counts a verdict, such as "PE", as solved. `config` may be NULL. */
static bool uva_counts_as_solved(json_object *config, const char *abbreviation)
{
    json_object *accepted =
        given_list(json_member(config, "scoring", json_type_object), "acceptedVerdicts");

    return accepted ? list_has(accepted, abbreviation, strcasecmp) : text_equal(abbreviation, "AC");
}

void uva_refuse_encoding(struct result *result, int line)
{
    result_clear(result);
    *result =
        (struct result){.verdict = xstrdup("CompilationError"),
                        .max_score = 1,
                        .log = xasprintf("Line %d is not UTF-8 text, so the source was not sent to "
                                         "UVa. Save the file as UTF-8, and submit it again.",
                                         line)};
}

bool uva_read_job(struct ticket *ticket, struct uva_notes *notes)
{
    const struct submission *submission = ticket->submission;
    json_object *allowed = given_list(submission->config, "languages");
    struct error error;

    if (!read_problem(submission->problem_version_props, &notes->problem, &error) ||
        !check_config(submission->config, &error) ||
        !read_language(ticket, &notes->language, &error)) {
        result_fail(&ticket->result, "%s", error.text);
        return false;
    }
    if (allowed && !list_has(allowed, submission->language, strcmp)) {
        result_clear(&ticket->result);
        ticket->result = (struct result){.verdict = xstrdup("PolicyViolation"), .max_score = 1};
        return false;
    }
    return true;
}

#define JUDGE "onlinejudge.org"

enum {
    NO_VERDICT = 0,
    SUBMISSION_ERROR = 10,
    CANNOT_BE_JUDGED = 15,
    IN_QUEUE = 20,
    COMPILATION_ERROR = 30
};

struct uva_verdict {
    int64_t id;
    const char *name;
    const char *abbreviation;
};

static const struct uva_verdict verdicts[] = {
    {COMPILATION_ERROR, "CompilationError", "CE"},
    {35, "RestrictedFunction", "RF"},
    {40, "RuntimeError", "RE"},
    {45, "OutputLimitExceeded", "OL"},
    {50, "TimeLimitExceeded", "TL"},
    {60, "MemoryLimitExceeded", "ML"},
    {70, "WrongAnswer", "WA"},
    {80, "PresentationError", "PE"},
    {90, "Accepted", "AC"},
};

static const struct uva_verdict *find_verdict(int64_t id)
{
    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        if (verdicts[i].id == id)
            return &verdicts[i];
    return NULL;
}

enum uva_progress uva_progress(int64_t verdict)
{
    if (verdict == NO_VERDICT || verdict == IN_QUEUE)
        return UVA_WAITING;
    if (verdict == SUBMISSION_ERROR || verdict == CANNOT_BE_JUDGED || find_verdict(verdict))
        return UVA_ENDED;
    return UVA_UNKNOWN;
}

static char *write_details(const struct uva_notes *notes, const struct uva_row *row,
                           const struct uva_verdict *verdict, bool solved)
{
    json_object *details = json_new_object(), *external = json_new_object();
    json_object *compilation = json_new_object();

    json_set_string(compilation, "status", verdict->id == COMPILATION_ERROR ? "ERROR" : "OK");
    json_set_string(external, "judge", JUDGE);
    json_set_int(external, "problemNumber", notes->problem);
    json_set_int(external, "submissionId", row->sid);
    json_set_int(external, "verdictId", verdict->id);
    json_set_string(external, "verdict", verdict->name);
    json_set_string(external, "verdictAbbr", verdict->abbreviation);
    json_set_int(external, "languageId", row->language);
    json_set_int(external, "runtimeMs", row->runtime_ms);
    json_set_int(external, "submittedAtUnix", row->time);
    json_set_int(external, "judgedAtUnix", clock_wall_ms() / SECOND_MS);

    json_set_string(details, "type", UVA_TYPE);
    json_set_int(details, "score", solved);
    json_set_int(details, "maxScore", 1);
    json_set(details, "compilation", compilation);
    json_set(details, "external", external);
    char *text = xstrdup(json_print(details));
    json_object_put(details);
    return text;
}

static char *write_log(const struct uva_notes *notes, const struct uva_row *row)
{
    return xasprintf("submitted problem %" PRId64 " as language %" PRId64 "\n"
                     "sid: %" PRId64 "\n"
                     "row: [%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64
                     "]",
                     notes->problem, notes->language, notes->own.sid, row->sid, row->pid,
                     row->verdict, row->runtime_ms, row->time, row->language);
}

void uva_conclude(const struct uva_notes *notes, const struct uva_row *row, json_object *config,
                  struct result *result)
{
    const struct uva_verdict *verdict = find_verdict(row->verdict);

    if (!verdict) {
        result_fail(result, JUDGE " did not judge submission %" PRId64 ": %s", row->sid,
                    row->verdict == SUBMISSION_ERROR
                        ? "it had a submission error, so a rejudge may help"
                        : "it has no tests for the problem, so a rejudge will not help");
        return;
    }
    bool solved = uva_counts_as_solved(config, verdict->abbreviation);

    result_clear(result);
    *result = (struct result){.verdict = xstrdup(verdict->name),
                              .score = solved,
                              .max_score = 1,
                              .log = write_log(notes, row),
                              .details = write_details(notes, row, verdict, solved)};
}
