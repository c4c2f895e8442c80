/* While no job waits and a slot is free, the Server is asked for a trial every few seconds. Its
 * package is fetched, its model solutions are measured on the pool, and the times are reported.
 *
 * When something goes wrong:
 * - A package that cannot be fetched or judged is reported as the trial's failure.
 * - A trial is not saved in Redis. After a crash or a lost lease the Server gives it out again. */
#include "gateway/jobs/trials.h"

#include "gateway/evaluate/calibrate.h"
#include "protocol/base/retry.h"
#include "protocol/base/text.h"
#include "protocol/runner/trial.h"

#define POLL_MS (3 * SECOND_MS)
#define UNSUPPORTED_POLL_MS HOUR_MS
#define MAX_FETCHES 8

struct trials {
    struct jobs *jobs;
    const struct intake *intake;
    struct retry claiming;

    /* For the trial under way. */
    struct trial_claim claim;
    int64_t claimed_at;
    struct retry renewing;
    struct retry fetching;
    int fetches;
    struct cached_package *package;
    struct call *calibrating;
    struct retry reporting;
    char *measurement;
    char *failure;
};

static void drop_trial(struct trials *trials)
{
    retry_stop(&trials->renewing);
    retry_stop(&trials->fetching);
    retry_stop(&trials->reporting);
    call_cancel(&trials->calibrating);
    package_cache_release(trials->package);
    trials->package = NULL;
    trials->fetches = 0;
    text_replace(&trials->measurement, NULL);
    text_replace(&trials->failure, NULL);
    trial_claim_clear(&trials->claim);
}

static void end_trial(struct trials *trials, const struct reply *reply)
{
    if (reply->kind != REPLY_OK)
        log_warning("trial %s lost: %s", trials->claim.lease.job_id, reply->why.text);
    else if (trials->failure)
        log_warning("trial %s failed: %s", trials->claim.lease.job_id, trials->failure);
    else
        log_info("trial %s measured", trials->claim.lease.job_id);
    drop_trial(trials);
    retry_start(&trials->claiming);
    trials->jobs->changed(trials->jobs->context);
}

static void on_trial_reported(void *context, const struct reply *reply)
{
    struct trials *trials = context;

    trials->reporting.call = NULL;
    if (reply->kind == REPLY_UNAVAILABLE)
        retry_later(&trials->reporting, reply->retry_after_ms);
    else
        end_trial(trials, reply);
}

static void report(void *context)
{
    struct trials *trials = context;

    trials->reporting.call =
        trial_report(trials->jobs->session, trials->claim.lease, trials->measurement,
                     trials->failure, on_trial_reported, trials);
}

static void on_calibrated(void *context, const char *measurement, const char *failure)
{
    struct trials *trials = context;

    trials->calibrating = NULL;
    trials->measurement = xstrdup(measurement);
    trials->failure = xstrdup(failure);
    retry_start(&trials->reporting);
    trials->jobs->changed(trials->jobs->context);
}

static void on_trial_package_fetched(void *context, struct cached_package *package,
                                     const struct reply *reply)
{
    struct trials *trials = context;
    struct jobs *jobs = trials->jobs;
    struct error failure;

    trials->fetching.call = NULL;
    trials->package = package;
    if (package) {
        trials->calibrating =
            calibrate(jobs->loop, jobs->pool, trials->claim.lease.job_id,
                      cached_package_folders(package), jobs->work_folder, on_calibrated, trials);
        jobs->changed(jobs->context);
    } else if (reply->kind != REPLY_REFUSED && ++trials->fetches < MAX_FETCHES) {
        retry_later(&trials->fetching, reply->retry_after_ms);
    } else {
        error_set(&failure, "the package cannot be used: %s", reply->why.text);
        on_calibrated(trials, NULL, failure.text);
    }
}

static void fetch(void *context)
{
    struct trials *trials = context;

    trials->fetching.call = package_cache_acquire(trials->jobs->cache, &trials->claim.package,
                                                  on_trial_package_fetched, trials);
}

static void plan_renewal(struct trials *trials, const struct reply *reply)
{
    timer_set(trials->renewing.timer, renewal_interval_ms(trials->jobs->config->server.lease_ms,
                                                          runner_granted_ms(reply->body, reply)));
}

static void on_trial_renewed(void *context, const struct reply *reply)
{
    struct trials *trials = context;

    trials->renewing.call = NULL;
    if (reply->kind == REPLY_OK)
        plan_renewal(trials, reply);
    else if (reply->kind == REPLY_UNAVAILABLE)
        retry_later(&trials->renewing, reply->retry_after_ms);
    else if (!retry_is_active(&trials->reporting))
        end_trial(trials, reply);
}

static void renew(void *context)
{
    struct trials *trials = context;

    trials->renewing.call =
        trial_renew(trials->jobs->session, trials->claim.lease,
                    trials->jobs->config->server.lease_ms, on_trial_renewed, trials);
}

static void on_trial_claimed(void *context, const struct reply *reply)
{
    struct trials *trials = context;

    trials->claiming.call = NULL;
    if (reply->kind != REPLY_OK || !trial_claim_read(&trials->claim, reply->body)) {
        timer_set(trials->claiming.timer, reply->kind == REPLY_MISSING && reply->code
                                              ? UNSUPPORTED_POLL_MS
                                              : POLL_MS + reply->retry_after_ms);
        return;
    }
    log_info("trial %s claimed", trials->claim.lease.job_id);
    trials->claimed_at = clock_wall_ms();
    trials->jobs->changed(trials->jobs->context);
    plan_renewal(trials, reply);
    if (trials->claim.package.id)
        retry_start(&trials->fetching);
    else
        on_calibrated(trials, NULL, "the trial has no package");
}

static void claim(void *context)
{
    struct trials *trials = context;
    struct jobs *jobs = trials->jobs;

    if (jobs->config->judging.trials && intake_found_no_job(trials->intake) &&
        jobs->counts[JOB_WAITING] == 0 && pool_has_free_slot(jobs->pool))
        trials->claiming.call =
            trial_claim(jobs->session, jobs->config->server.lease_ms, on_trial_claimed, trials);
    else
        timer_set(trials->claiming.timer, POLL_MS);
}

struct trials *trials_new(struct jobs *jobs, const struct intake *intake)
{
    struct trials *trials = xcalloc(1, sizeof *trials);

    trials->jobs = jobs;
    trials->intake = intake;
    retry_init(&trials->claiming, jobs->loop, claim, trials);
    retry_init(&trials->renewing, jobs->loop, renew, trials);
    retry_init(&trials->fetching, jobs->loop, fetch, trials);
    retry_init(&trials->reporting, jobs->loop, report, trials);
    retry_start(&trials->claiming);
    return trials;
}

bool trials_are_idle(const struct trials *trials)
{
    return !trials->claim.document;
}

json_object *trials_describe(const struct trials *trials)
{
    if (trials_are_idle(trials))
        return NULL;
    json_object *trial = json_new_object();
    enum job_state state = retry_is_active(&trials->reporting) ? JOB_DELIVERING
                           : trials->calibrating               ? JOB_JUDGING
                                                               : JOB_FETCHING;

    json_set_string(trial, "trialId", trials->claim.lease.job_id);
    json_set_string(trial, "state", job_state_name(state));
    json_set_int(trial, "claimedAt", trials->claimed_at);
    json_set_string(trial, "owner", trials->jobs->redis->setup.instance_id);
    return trial;
}

void trials_free(struct trials *trials)
{
    drop_trial(trials);
    retry_destroy(&trials->claiming);
    retry_destroy(&trials->renewing);
    retry_destroy(&trials->fetching);
    retry_destroy(&trials->reporting);
    free(trials);
}
