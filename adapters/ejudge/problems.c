/* A judge's list of problems lacks their short names, and a judge has no call for statements. Both
 * come from the participants' side, which shows them once the contest has started. */
#include <inttypes.h>
#include <string.h>

#include "adapters/ejudge/api.h"
#include "adapters/ejudge/languages.h"
#include "protocol/base/http.h"
#include "protocol/base/text.h"

#define NAME_BYTES 1024
#define LIMITS_BYTES (32 * MIB)
#define NO_STATEMENT "<h2>Statement is not available</h2>"

struct ejudge_listing {
    struct judge_call base;
    struct catalog *catalog;
};

struct ejudge_download {
    struct judge_call base;
    struct statement *statement;
};

static int64_t positive_member(json_object *object, const char *name, int64_t most)
{
    int64_t value;

    return json_member_int(object, name, &value) && value > 0 && value <= most ? value : 0;
}

static int64_t number_of(json_object *problem)
{
    return positive_member(problem, "id", INT32_MAX);
}

static void read_limits(json_object *problem, struct catalog_entry *entry)
{
    entry->time_ms = positive_member(problem, "time_limit_millis", INT32_MAX);
    if (!entry->time_ms)
        entry->time_ms = positive_member(problem, "time_limit", INT32_MAX) * SECOND_MS;
    entry->memory_bytes = positive_member(problem, "max_rss_size", 1024 * GIB);
    if (!entry->memory_bytes)
        entry->memory_bytes = positive_member(problem, "max_vm_size", 1024 * GIB);
}

/* Both lists rise by number. `limits` may be NULL. */
static void fill_catalog(struct catalog *catalog, json_object *problems, json_object *limits)
{
    size_t next = 0, limit_count = limits ? json_object_array_length(limits) : 0;

    for (size_t i = 0; i < json_object_array_length(problems); i++) {
        json_object *problem = json_object_array_get_idx(problems, i);

        if (!json_member_string(problem, "short_name"))
            continue;
        struct catalog_entry *entry = catalog_add(catalog);
        entry->id = json_member_text(problem, "short_name", NAME_BYTES);
        entry->name = json_member_text(problem, "long_name", NAME_BYTES);
        for (; next < limit_count; next++) {
            json_object *candidate = json_object_array_get_idx(limits, next);

            if (number_of(candidate) > number_of(problem))
                break;
            if (number_of(candidate) == number_of(problem))
                read_limits(candidate, entry);
        }
    }
}

static void on_limits_listed(void *context, const struct http_answer *answer)
{
    struct ejudge_listing *listing = context;
    struct ejudge *ejudge = ejudge_of(&listing->base);
    struct ejudge_reply reply = ejudge_receive_optional(&listing->base, answer);

    if (reply.outcome == OUTCOME_DONE) {
        fill_catalog(listing->catalog, ejudge->problems,
                     json_member(reply.document, "problems", json_type_array));
        ejudge_list_languages(ejudge, &listing->catalog->languages);
    }
    judge_call_end(&listing->base, reply.outcome, reply.error.text);
}

static void on_problems_listed(void *context, const struct http_answer *answer)
{
    struct ejudge_listing *listing = context;
    struct ejudge *ejudge = ejudge_of(&listing->base);
    struct ejudge_reply reply = ejudge_receive(&listing->base, answer);
    json_object *result = json_member(reply.document, "result", json_type_object);

    json_object_put(ejudge->problems);
    ejudge->problems = json_object_get(json_member(result, "problems", json_type_array));
    if (reply.outcome != OUTCOME_DONE)
        judge_call_end(&listing->base, reply.outcome, reply.error.text);
    else if (!ejudge->problems)
        judge_call_end(&listing->base, OUTCOME_FAILED,
                       "the contest has not started, and shows no problems until it has");
    else /* since 3.14 */
        ejudge_send(&listing->base, "judge/list-problems-json?size_mode=1",
                    (struct http_request){.max_answer_bytes = LIMITS_BYTES}, on_limits_listed);
}

struct call *ejudge_list_problems(struct judge *judge, struct catalog *catalog, outcome_fn *done,
                                  void *context)
{
    struct ejudge_listing *listing = ejudge_call_new(sizeof *listing, judge, done, context);

    listing->catalog = catalog;
    ejudge_send(&listing->base, "user/contest-status-json", (struct http_request){0},
                on_problems_listed);
    return &listing->base.call;
}

/* Despite the name of its action, a statement is a piece of HTML. */
static void on_statement_fetched(void *context, const struct http_answer *answer)
{
    struct ejudge_download *fetch = context;
    struct statement *statement = fetch->statement;
    const char *body = buffer_text(&answer->body);
    struct ejudge_reply reply = {.outcome = OUTCOME_DONE};

    statement->format = STATEMENT_NONE;
    if (!http_answered(answer, 200) || *body == '{') {
        reply = ejudge_receive(&fetch->base, answer);
    } else if (!strstr(body, NO_STATEMENT) && !text_is_blank(body)) {
        if (file_write(statement->path, body, answer->body.length, &reply.error))
            statement->format = STATEMENT_HTML;
        else
            reply.outcome = OUTCOME_FAILED;
    }
    judge_call_end(&fetch->base, reply.outcome, reply.error.text);
}

/* 0 if it was not listed, for which ejudge has no statement. */
static int64_t find_number(json_object *problems, const char *short_name)
{
    for (size_t i = 0; problems && i < json_object_array_length(problems); i++) {
        json_object *problem = json_object_array_get_idx(problems, i);

        if (text_equal(json_member_string(problem, "short_name"), short_name))
            return number_of(problem);
    }
    return 0;
}

struct call *ejudge_fetch_statement(struct judge *judge, struct statement *statement,
                                    outcome_fn *done, void *context)
{
    struct ejudge_download *fetch = ejudge_call_new(sizeof *fetch, judge, done, context);
    char *action = xasprintf("user/problem-statement-json?problem=%" PRId64,
                             find_number(ejudge_of(&fetch->base)->problems, statement->problem));

    fetch->statement = statement;
    ejudge_send(&fetch->base, action,
                (struct http_request){.max_answer_bytes = STATEMENT_MAX_BYTES},
                on_statement_fetched);
    free(action);
    return &fetch->base.call;
}
