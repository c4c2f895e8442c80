#include "adapters/domjudge/documents.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "protocol/base/clock.h"
#include "protocol/base/text.h"

#define DIGITS "0123456789"
#define NUMBER_DIGITS 18
#define ID_BYTES 255

static const char *as_id(json_object *value)
{
    if (!json_object_is_type(value, json_type_string) && !json_object_is_type(value, json_type_int))
        return NULL;
    const char *id = json_object_get_string(value);
    return *id && strlen(id) <= ID_BYTES ? id : NULL;
}

const char *domjudge_member_id(json_object *object, const char *name)
{
    return as_id(json_object_object_get(object, name));
}

bool domjudge_read_time(const char *text, int64_t *wall_ms)
{
    struct tm time = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &time) : NULL;

    if (rest)
        rest = strptime(rest + strspn(rest, "." DIGITS), "%z", &time);
    if (!rest || *rest)
        return false;
    long offset = time.tm_gmtoff; /* timegm() clears it */
    *wall_ms = (timegm(&time) - offset) * SECOND_MS;
    return true;
}

bool domjudge_member_time(json_object *object, const char *name, int64_t *wall_ms)
{
    return domjudge_read_time(json_member_string(object, name), wall_ms);
}

int64_t domjudge_member_ms(json_object *object, const char *name)
{
    double seconds;

    if (!json_member_number(object, name, &seconds) || seconds < 0 || seconds > INT32_MAX)
        return -1;
    return llround(seconds * SECOND_MS);
}

bool domjudge_read_state(json_object *document, struct domjudge_state *state, struct error *error)
{
    *state = (struct domjudge_state){.has_started = json_has(document, "started")};
    if (!json_object_object_get_ex(document, "started", NULL) ||
        (json_has(document, "ended") && !domjudge_member_time(document, "ended", &state->ended_at)))
        return error_set(error, "the answer is not the state of a contest");
    return true;
}

static int64_t as_number(const char *id)
{
    return id && text_is_made_of(id, DIGITS, NUMBER_DIGITS) ? strtoll(id, NULL, 10) : 0;
}

bool domjudge_read_submission(json_object *document, struct domjudge_submission *submission,
                              struct error *error)
{
    if (as_number(as_id(document))) {
        *submission = (struct domjudge_submission){.id = as_id(document),
                                                   .number = as_number(as_id(document))};
        return true;
    }
    *submission =
        (struct domjudge_submission){.id = domjudge_member_id(document, "id"),
                                     .number = as_number(domjudge_member_id(document, "submitid")),
                                     .team = domjudge_member_id(document, "team_id"),
                                     .problem = domjudge_member_id(document, "problem_id"),
                                     .language = domjudge_member_id(document, "language_id")};
    if (!submission->id)
        return error_set(error, "the answer is not a submission");
    if (!submission->number &&
        !text_equal(submission->id, json_member_string(document, "external_id")))
        submission->number = as_number(submission->id);
    domjudge_member_time(document, "time", &submission->time);
    return true;
}

bool domjudge_read_judgement(json_object *document, struct domjudge_judgement *judgement,
                             struct error *error)
{
    bool is_valid;

    *judgement =
        (struct domjudge_judgement){.id = domjudge_member_id(document, "id"),
                                    .submission_id = domjudge_member_id(document, "submission_id"),
                                    .type = domjudge_member_id(document, "judgement_type_id"),
                                    .has_ended = json_has(document, "end_time"),
                                    .time_ms = domjudge_member_ms(document, "max_run_time")};
    if (!judgement->id || !judgement->submission_id)
        return error_set(error, "an item of the list is not a judgement");
    if ((json_member_bool(document, "valid", &is_valid) && !is_valid) ||
        text_equal(judgement->type, "JU"))
        judgement->type = NULL;
    return true;
}

bool domjudge_read_verdict(const char *type, enum test_reason *reason, struct error *error)
{
    static const struct {
        const char *type;
        enum test_reason reason;
    } verdicts[] = {{"AC", REASON_NONE},
                    {"WA", REASON_WRONG_ANSWER},
                    {"NO", REASON_WRONG_ANSWER},
                    {"PE", REASON_WRONG_ANSWER},
                    {"TLE", REASON_TIME_LIMIT},
                    {"MLE", REASON_MEMORY_LIMIT},
                    {"OLE", REASON_OUTPUT_LIMIT},
                    {"RTE", REASON_RUNTIME_ERROR},
                    {"CE", REASON_COMPILATION_ERROR}};

    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        if (text_equal(type, verdicts[i].type)) {
            *reason = verdicts[i].reason;
            return true;
        }
    if (text_equal(type, "JE"))
        return error_set(error, "its judging was aborted (JE)");
    if (text_equal(type, "IE"))
        return error_set(error, "it could not be imported (IE)");
    return error_set(error, "the judgement type \"%.40s\" is unknown", type ? type : "");
}

bool domjudge_read_run(json_object *document, const char *judgement_id, struct scorecard_row *row,
                       struct error *error)
{
    *row = (struct scorecard_row){.group = 1, .time_ms = domjudge_member_ms(document, "run_time")};
    if (!text_equal(domjudge_member_id(document, "judgement_id"), judgement_id) ||
        !json_member_int(document, "ordinal", &row->number) || row->number < 1)
        return error_set(error, "an item of the list is not a run of this judgement");
    return domjudge_read_verdict(json_member_string(document, "judgement_type_id"), &row->reason,
                                 error);
}

static json_object *language_called(const struct domjudge_site *site, const char *id)
{
    return id ? json_member(site->languages, id, json_type_object) : NULL;
}

json_object *domjudge_choose_language(const struct domjudge_site *site, const char *id,
                                      const char *judge_id)
{
    const struct language *official = language_find(id);
    json_object *same_name = language_called(site, judge_id ? judge_id : id);

    if (same_name || judge_id || !official)
        return same_name;
    const char *family = official->family->name;
    return language_called(site, text_equal(family, "python") ? "python3" : family);
}

json_object *domjudge_ticket_language(const struct domjudge_site *site, const struct ticket *ticket)
{
    return domjudge_choose_language(site, ticket_language(ticket),
                                    ticket->language ? ticket->language->judge_id : NULL);
}

void domjudge_list_languages(const struct domjudge_site *site, struct string_list *ids)
{
    for (size_t i = 0; i < official_language_count; i++)
        if (domjudge_choose_language(site, official_languages[i].id, NULL))
            string_list_add(ids, official_languages[i].id);
    for (size_t i = 0; i < unofficial_language_count; i++)
        if (language_called(site, unofficial_languages[i].id))
            string_list_add(ids, unofficial_languages[i].id);
}
