#include "adapters/shared/scorecard.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "adapters/executor.h"
#include "protocol/base/text.h"
#include "protocol/problem/package.h"

static json_object *describe_row(const struct scorecard_row *row)
{
    json_object *object = json_new_object();
    const char *note = row->skipped ? "Not run"
                       : row->note  ? row->note
                                    : test_reason_note(row->reason);
    char *short_note = text_clean(note, strlen(note), NOTE_BYTES);
    char number[24];

    snprintf(number, sizeof number, "%" PRId64, row->number);
    json_set_string(object, "no", row->name ? row->name : number);
    json_set_int(object, "group", row->group);
    json_set_string(object, "status", row->skipped || row->reason ? "ERROR" : "OK");
    if (row->time_ms >= 0 && !row->skipped)
        json_set_int(object, "timeMs", row->time_ms);
    if (row->memory_bytes > 0)
        json_set_int(object, "memoryBytes", row->memory_bytes);
    if (row->max_score > 0) {
        json_set_number(object, "score", row->score);
        json_set_number(object, "maxScore", row->max_score);
    }
    json_set_string(object, "note", short_note);
    json_set_string(object, "reason", row->skipped ? NULL : test_reason_name(row->reason));
    free(short_note);
    return object;
}

static json_object *describe_tests(const struct scorecard *card)
{
    json_object *tests = json_new_array();

    for (size_t i = 0; i < card->row_count; i++)
        json_append(tests, describe_row(&card->rows[i]));
    /* The Client reads an empty table as tests that are still to come. */
    if (card->row_count == 0)
        json_append(tests, describe_row(&(struct scorecard_row){.number = 1,
                                                                .group = 1,
                                                                .reason = card->reason,
                                                                .time_ms = card->time_ms,
                                                                .score = card->score,
                                                                .max_score = card->max_score}));
    return tests;
}

static json_object *describe_limits(struct run_limits limits)
{
    json_object *object = json_new_object();

    if (limits.time_ms > 0)
        json_set_int(object, "timeMs", limits.time_ms);
    if (limits.memory_bytes > 0)
        json_set_int(object, "memoryBytes", limits.memory_bytes);
    return object;
}

static json_object *describe_compilation(enum test_reason reason, const char *log)
{
    json_object *object = json_new_object();
    bool refused = reason == REASON_POLICY_VIOLATION, failed = reason == REASON_COMPILATION_ERROR;

    json_set_string(object, "status", failed ? "ERROR" : refused ? "WARNING" : "OK");
    json_set_string(object, "log", log && (failed || refused) ? log : "");
    return object;
}

static char *write_details(const struct scorecard *card, const char *log)
{
    json_object *details = json_new_object();

    json_set_string(details, "type", REMOTE_TYPE);
    json_set(details, "limits", describe_limits(card->limits));
    json_set_number(details, "score", card->score);
    json_set_number(details, "maxScore", card->max_score);
    json_set(details, "compilation", describe_compilation(card->reason, log));
    json_set(details, "groups", json_new_array());
    json_set(details, "tests", describe_tests(card));

    char *text = xstrdup(json_print(details));
    json_object_put(details);
    return text;
}

/* False for NaN too. */
static bool is_share(double score, double max_score)
{
    return score >= 0 && score <= max_score && max_score <= 1e12;
}

static bool check(const struct scorecard *card, struct error *error)
{
    if (!is_share(card->score, card->max_score) || card->max_score <= 0)
        return error_set(error, "the judge gave %g points of %g", card->score, card->max_score);
    if (card->row_count > SCORECARD_MAX_ROWS)
        return error_set(error, "the judge lists more than %d tests", SCORECARD_MAX_ROWS);
    for (size_t i = 0; i < card->row_count; i++) {
        const struct scorecard_row *row = &card->rows[i];

        if (row->max_score != 0 && !is_share(row->score, row->max_score))
            return error_set(error, "the judge gave %g points of %g for test %" PRId64, row->score,
                             row->max_score, row->number);
    }
    return true;
}

bool scorecard_conclude(const struct scorecard *card, struct result *result, struct error *error)
{
    const char *log = card->compiler_log;
    bool partial = card->reason == REASON_NONE && card->score < card->max_score;

    result_clear(result);
    if (!check(card, error))
        return false;
    result->verdict = xstrdup(partial ? "Partial" : test_reason_verdict(card->reason));
    result->score = card->score;
    result->max_score = card->max_score;
    result->log = log ? text_clean(log, strlen(log), BUILD_LOG_BYTES) : NULL;
    result->details = write_details(card, result->log);
    return true;
}
