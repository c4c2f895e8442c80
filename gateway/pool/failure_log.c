#include "gateway/pool/failure_log.h"

#include "protocol/base/text.h"

#define FAILED_JOBS_FOR_OUTAGE 3
#define MAX_FAILED_JOBS 256 /* that are remembered */
#define UNRELIABLE_MS (10 * MINUTE_MS)

/* The time between two claims for a trial grows by half. */
#define FIRST_NEW_JOB_MS 500
#define RAREST_NEW_JOB_MS HOUR_MS

static void join_incident(struct failure_log *log, const struct failed_call *call)
{
    if (!log->first_job || call->began > log->failed_at) {
        log->incident++;
        text_replace(&log->first_job, call->job_id);
    } else if (!text_equal(call->job_id, log->first_job)) {
        log->shared_incident = log->incident;
    }
    log->call_began = call->began;
    log->failed_at = clock_steady_ms();
}

void failure_log_add(struct failure_log *log, const struct failed_call *call, bool was_trial)
{
    struct string_list *failed = &log->failed_jobs;

    join_incident(log, call);
    if (call->is_job_to_blame || string_list_has(failed, call->job_id))
        return;
    if (failed->count == MAX_FAILED_JOBS)
        string_list_clear(failed);
    string_list_add(failed, call->job_id);
    log->shows_outage |= failed->count >= FAILED_JOBS_FOR_OUTAGE;
    if (was_trial) {
        log->new_job_interval_ms =
            MIN(MAX(log->new_job_interval_ms * 3 / 2, FIRST_NEW_JOB_MS), RAREST_NEW_JOB_MS);
        log->new_job_at = clock_steady_ms() + log->new_job_interval_ms;
    }
}

void failure_log_add_result(struct failure_log *log, int64_t began)
{
    if (began < log->call_began)
        log->survived_incident = log->incident;
    string_list_clear(&log->failed_jobs);
    log->shows_outage = false;
    log->new_job_interval_ms = log->new_job_at = 0;
}

void failure_log_clear(struct failure_log *log)
{
    string_list_clear(&log->failed_jobs);
    free(log->first_job);
    *log = (struct failure_log){0};
}

bool failure_log_calls_for_new_job(const struct failure_log *log)
{
    return clock_steady_ms() >= log->new_job_at;
}

void failure_log_add_wrong_blame(struct failure_log *log)
{
    log->unreliable_until = clock_steady_ms() + UNRELIABLE_MS;
}

bool failure_log_is_unreliable(const struct failure_log *log)
{
    return clock_steady_ms() < log->unreliable_until;
}
