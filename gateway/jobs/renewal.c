/* A job is claimed with the Server's shortest lease, so that a claim whose answer is lost soon
 * comes back. A job that is still held after a quarter of its lease is renewed, to `server.lease`
 * if it is in Redis by then, and from then on at each quarter. Jobs that are due together share one
 * call.
 *
 * When something goes wrong:
 * - A renewal that gets no answer is tried again every few seconds.
 * - A job whose lease has ended is lost, unless its report may be what ended it. */
#include "gateway/jobs/renewal.h"

#include "protocol/base/retry.h"
#include "protocol/runner/leases.h"

#define RENEWALS_PER_LEASE 4
#define SHORTEST_LEASE_MS MINUTE_MS /* that the Server grants */

struct renewal {
    struct jobs *jobs;
    struct retry round;
    int64_t round_at; /* when the latest round began, or the next is to */
    int64_t asked_ms; /* in the latest round */
    void (*released)(void *context);
    void *context;
};

int64_t renewal_first_lease_ms(const struct config *config)
{
    return MIN(config->server.lease_ms, SHORTEST_LEASE_MS);
}

int64_t renewal_interval_ms(int64_t asked_ms, int64_t granted_ms)
{
    return (granted_ms ? MIN(granted_ms, asked_ms) : asked_ms) / RENEWALS_PER_LEASE;
}

static int64_t due_at(const struct job *job)
{
    return job->leased_at + job->renewal_interval_ms;
}

static void plan_round(struct renewal *renewal, int64_t at)
{
    renewal->round_at = at;
    timer_set(renewal->round.timer, at - clock_steady_ms());
}

static void lose(struct job *job)
{
    job_move(job, (struct job_move){.to = JOB_LOST, .note = "the Server has ended its lease"});
}

static void plan_next_round(struct renewal *renewal, bool has_failed, int64_t retry_after_ms)
{
    int64_t now = clock_steady_ms(), at = INT64_MAX;
    int64_t pause_ms = has_failed ? backoff_next(&renewal->round.backoff, 0) : 0;
    struct job *job, *next;

    if (!has_failed)
        backoff_reset(&renewal->round.backoff);
    HASH_ITER (hh, renewal->jobs->held, job, next)
        at = MIN(at, has_failed ? now + MIN(pause_ms, job->renewal_interval_ms) : due_at(job));
    if (at != INT64_MAX)
        plan_round(renewal, MAX(at, now + retry_after_ms));
}

static void on_leases_renewed(void *context, const struct leases_answer *answer)
{
    struct renewal *renewal = context;
    bool has_failed = false;

    renewal->round.call = NULL;
    for (const struct lease_answer *item = answer->items; item < answer->items + answer->count;
         item++) {
        struct job *job = jobs_find_lease(renewal->jobs, item->lease);

        has_failed |= job && item->fate == LEASE_UNKNOWN;
        if (!job || item->fate == LEASE_UNKNOWN)
            continue;
        job->leased_at = renewal->round_at;
        job->renewal_interval_ms = renewal_interval_ms(renewal->asked_ms, item->granted_ms);
        /* A report that was taken ends the lease too, so a delivery has to find out for itself. */
        if (item->fate == LEASE_LOST && job->state != JOB_DELIVERING && !job->attached)
            lose(job);
    }
    plan_next_round(renewal, has_failed, answer->retry_after_ms);
}

/* Those that are half way to being due come along, so that jobs share their calls. */
static size_t list_due(const struct renewal *renewal, bool in_redis, struct lease *leases)
{
    struct job *job, *next;
    size_t count = 0;

    HASH_ITER (hh, renewal->jobs->held, job, next)
        if (persist_has_been_saved(job) == in_redis &&
            due_at(job) - job->renewal_interval_ms / 2 <= renewal->round_at)
            leases[count++] = job_lease(job);
    return count;
}

static void start_round(void *context)
{
    struct renewal *renewal = context;
    struct jobs *jobs = renewal->jobs;
    struct lease *leases = xcalloc(HASH_COUNT(jobs->held), sizeof *leases);

    renewal->round_at = clock_steady_ms();
    size_t count = list_due(renewal, false, leases);
    renewal->asked_ms =
        count ? renewal_first_lease_ms(jobs->config) : jobs->config->server.lease_ms;
    if (!count)
        count = list_due(renewal, true, leases);
    if (count)
        renewal->round.call = leases_send(jobs->session, LEASES_RENEW, leases, count,
                                          renewal->asked_ms, on_leases_renewed, renewal);
    else
        plan_next_round(renewal, false, 0);
    free(leases);
}

void renewal_note_claim(struct renewal *renewal, struct job *job, int64_t granted_ms)
{
    job->leased_at = clock_steady_ms();
    job->renewal_interval_ms =
        renewal_interval_ms(renewal_first_lease_ms(renewal->jobs->config), granted_ms);
    if (!retry_is_active(&renewal->round) ||
        (!renewal->round.call && due_at(job) < renewal->round_at))
        plan_round(renewal, due_at(job));
}

void renewal_renew_now(struct renewal *renewal)
{
    int64_t interval_ms = renewal_interval_ms(renewal_first_lease_ms(renewal->jobs->config), 0);
    struct job *job, *next;

    HASH_ITER (hh, renewal->jobs->held, job, next) {
        job->renewal_interval_ms = interval_ms;
        job->leased_at = clock_steady_ms() - interval_ms;
    }
    retry_stop(&renewal->round);
    plan_round(renewal, clock_steady_ms());
}

static void on_leases_released(void *context, const struct leases_answer *answer)
{
    struct renewal *renewal = context;

    renewal->round.call = NULL;
    for (size_t i = 0; i < answer->count; i++) {
        struct job *job = jobs_find_lease(renewal->jobs, answer->items[i].lease);

        if (job && answer->items[i].fate == LEASE_DONE)
            job_move(job, (struct job_move){.to = JOB_RELEASED, .note = "the gateway stops"});
        else if (job && answer->items[i].fate == LEASE_LOST)
            lose(job);
    }
    renewal->released(renewal->context);
}

void renewal_release_all(struct renewal *renewal, void (*done)(void *context), void *context)
{
    struct jobs *jobs = renewal->jobs;
    struct lease *leases = xcalloc(HASH_COUNT(jobs->held), sizeof *leases);
    struct job *job, *next;
    size_t count = 0;

    jobs->frozen = true;
    HASH_ITER (hh, jobs->held, job, next) {
        job_stop_work(job);
        leases[count++] = job_lease(job);
    }
    renewal->released = done;
    renewal->context = context;
    retry_stop(&renewal->round);
    renewal->round.call =
        leases_send(jobs->session, LEASES_RELEASE, leases, count, 0, on_leases_released, renewal);
    free(leases);
}

struct renewal *renewal_new(struct jobs *jobs)
{
    struct renewal *renewal = xcalloc(1, sizeof *renewal);

    renewal->jobs = jobs;
    retry_init(&renewal->round, jobs->loop, start_round, renewal);
    return renewal;
}

void renewal_free(struct renewal *renewal)
{
    retry_destroy(&renewal->round);
    free(renewal);
}
