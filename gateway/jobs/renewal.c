#include "gateway/jobs/renewal.h"

#include <sys/param.h>

#include "protocol/base/retry.h"
#include "protocol/runner/leases.h"

#define RENEWALS_PER_LEASE 4

struct renewal {
    struct jobs *jobs;
    struct retry retry;
    int64_t interval_ms;
    int64_t round_began;
    void (*released)(void *context);
    void *context;
};

static void send_all(struct renewal *renewal, enum lease_action action, leases_done_fn *done)
{
    struct jobs *jobs = renewal->jobs;
    struct lease *leases = xcalloc(HASH_COUNT(jobs->held), sizeof *leases);
    struct job *job, *next;
    size_t count = 0;

    HASH_ITER (hh, jobs->held, job, next)
        leases[count++] = job_lease(job);
    renewal->retry.call = leases_send(jobs->session, action, leases, count,
                                      jobs->config->server.lease_ms, done, renewal);
    free(leases);
}

static void lose(struct job *job)
{
    job_move(job, (struct job_move){.to = JOB_LOST, .note = "the Server has ended its lease"});
}

int64_t renewal_interval_ms(const struct config *config, int64_t granted_ms)
{
    int64_t asked_ms = config->server.lease_ms;

    return (granted_ms ? MIN(granted_ms, asked_ms) : asked_ms) / RENEWALS_PER_LEASE;
}

static void on_renewed(void *context, const struct leases_answer *answer)
{
    struct renewal *renewal = context;
    bool all_answered = true;

    renewal->retry.call = NULL;
    for (size_t i = 0; i < answer->count; i++) {
        struct job *job = jobs_find_lease(renewal->jobs, answer->items[i].lease);

        renewal->interval_ms =
            MIN(renewal->interval_ms,
                renewal_interval_ms(renewal->jobs->config, answer->items[i].granted_ms));
        all_answered &= !job || answer->items[i].fate != LEASE_UNKNOWN;
        /* A report that was taken ends the lease too, so a delivery has to find out for itself. */
        if (job && answer->items[i].fate == LEASE_LOST && job->state != JOB_DELIVERING &&
            !job->attached)
            lose(job);
    }

    int64_t until_next_ms = renewal->round_began + renewal->interval_ms - clock_steady_ms();
    if (all_answered)
        backoff_reset(&renewal->retry.backoff);
    else
        until_next_ms = MIN(backoff_next(&renewal->retry.backoff, 0), renewal->interval_ms);
    timer_set(renewal->retry.timer, MAX(until_next_ms, answer->retry_after_ms));
}

static void renew(void *context)
{
    struct renewal *renewal = context;

    renewal->round_began = clock_steady_ms();
    if (renewal->jobs->held)
        send_all(renewal, LEASES_RENEW, on_renewed);
}

void renewal_note_claim(struct renewal *renewal, int64_t granted_ms)
{
    int64_t interval_ms = renewal_interval_ms(renewal->jobs->config, granted_ms);
    /* The Server's times are whole seconds, so a small difference means nothing. */
    bool much_shorter = interval_ms < renewal->interval_ms * 2 / 3;

    renewal->interval_ms = interval_ms;
    if (!renewal->retry.call && (much_shorter || !timer_is_set(renewal->retry.timer)))
        timer_set(renewal->retry.timer, interval_ms);
}

void renewal_renew_now(struct renewal *renewal)
{
    retry_stop(&renewal->retry);
    retry_start(&renewal->retry);
}

static void on_released(void *context, const struct leases_answer *answer)
{
    struct renewal *renewal = context;

    renewal->retry.call = NULL;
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
    struct job *job, *next;

    renewal->jobs->frozen = true;
    HASH_ITER (hh, renewal->jobs->held, job, next)
        job_stop_work(job);
    renewal->released = done;
    renewal->context = context;
    retry_stop(&renewal->retry);
    send_all(renewal, LEASES_RELEASE, on_released);
}

struct renewal *renewal_new(struct jobs *jobs)
{
    struct renewal *renewal = xcalloc(1, sizeof *renewal);

    renewal->jobs = jobs;
    renewal->interval_ms = renewal_interval_ms(renewal->jobs->config, 0);
    retry_init(&renewal->retry, jobs->loop, renew, renewal);
    return renewal;
}

void renewal_free(struct renewal *renewal)
{
    retry_destroy(&renewal->retry);
    free(renewal);
}
