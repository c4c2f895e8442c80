/* What a backend's failed calls say about who is to blame. Times are steady. */
#pragma once

#include "adapters/adapter.h"

struct failed_call {
    const char *job_id;
    const struct backend_language *language; /* one of the context's, or NULL */
    int64_t began;
    bool is_job_to_blame; /* it has failed before, where other work passed */
};

/* A zeroed one is empty. */
struct failure_log {
    /* Failures whose calls overlap in time are one incident. Incidents are numbered from 1. */
    int64_t incident;
    int64_t shared_incident;   /* the latest in which more than one job failed */
    int64_t survived_incident; /* the latest in which a longer call beside them did not fail */

    bool shows_outage; /* so many different jobs have failed in a row that it is hardly their doing
                        */

    /* The rest is failure_log.c's. */
    char *first_job;    /* to fail in the latest incident */
    int64_t call_began; /* these two are of the latest failure */
    int64_t failed_at;
    int64_t unreliable_until;
    struct string_list failed_jobs; /* since the last result */
    int64_t new_job_interval_ms;
    int64_t new_job_at;
};

/* `was_trial` says that the call was to find out whether a backend without a probe is back. */
void failure_log_add(struct failure_log *log, const struct failed_call *call, bool was_trial);
void failure_log_add_result(struct failure_log *log, int64_t began);
void failure_log_clear(struct failure_log *log);

/* Without a probe, only a job that has not failed yet can tell a dead backend from jobs that fail
 * on it. This says whether it is time to claim one for that. It is so ever more rarely. */
bool failure_log_calls_for_new_job(const struct failure_log *log);

/* A job that was blamed for a failure here has got its result after all. For a while the backend
 * then counts as unreliable. */
void failure_log_add_wrong_blame(struct failure_log *log);
bool failure_log_is_unreliable(const struct failure_log *log);
