#include "adapters/ejudge/grade.h"

#include <inttypes.h>

#include "protocol/base/text.h"

bool grade_check(const struct ejudge_run *run, struct error *error)
{
    const struct ejudge_status *status = ejudge_status_by_code(run->status);

    if (status && (status->kind == STATUS_VERDICT || status->kind == STATUS_PARTIAL))
        return true;
    if (status && status->kind == STATUS_NO_VERDICT)
        return error_set(error, "%s (status %s)", status->note, status->letters);
    return error_set(error, "it has the unknown status %" PRId64, run->status);
}

static enum test_reason reason_of(const struct ejudge_status *status, const struct report *report)
{
    /* Too much output has no status of its own. */
    bool flooded =
        status->reason == REASON_RUNTIME_ERROR && report->first_reason == REASON_OUTPUT_LIMIT;

    return status->kind == STATUS_PARTIAL || flooded ? report->first_reason : status->reason;
}

bool grade_run(const struct ejudge_run *run, const struct report *report, struct result *result,
               struct error *error)
{
    if (!grade_check(run, error))
        return false;
    if (*report->uuid && *run->uuid && !text_equal(report->uuid, run->uuid))
        return error_set(error, "the report is another run's");

    const struct ejudge_status *status = ejudge_status_by_code(run->status);
    const struct buffer *output = &report->compiler_output;
    bool passed = status->kind == STATUS_VERDICT && status->reason == REASON_NONE;
    bool has_points = report->max_score > 0;
    double max_score = has_points ? (double)report->max_score : 1;

    if ((int64_t)report->test_count < report->stated_count)
        return error_set(error, "its report lists %zu of its %" PRId64 " tests", report->test_count,
                         report->stated_count);
    if (passed && report->test_count == 0)
        return error_set(error, "it passed without a single test");
    if (has_points && run->score < 0 && status->kind == STATUS_PARTIAL)
        return error_set(error, "it is partly right, and has no score");

    char *log = output->length ? text_clean(output->data, output->length, BUILD_LOG_BYTES) : NULL;
    struct scorecard card = {.reason = reason_of(status, report),
                             .score = has_points && run->score >= 0 ? (double)run->score
                                      : passed                      ? max_score
                                                                    : 0,
                             .max_score = max_score,
                             .time_ms = -1,
                             .limits.time_ms = report->time_limit_ms,
                             .compiler_log = log,
                             .rows = report->rows,
                             .row_count = report->row_count};
    bool graded = scorecard_conclude(&card, result, error);

    free(log);
    return graded;
}
