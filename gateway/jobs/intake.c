/* While the pool has room, the gateway claims: with one long poll while the Server's queue is
 * empty, and with several quick claims side by side while it has a backlog. A claim cannot choose
 * its job, and a job cannot be handed back to shed load, so the count of room is the only guard
 * against taking what another Runner could judge.
 *
 * When something goes wrong:
 * - A claim that fails is followed by a pause, which grows.
 * - Jobs that wait for one backend, or for a download, leave room for jobs that can run now.
 * - Nothing is claimed without Redis, before the Server has this Runner's problem types, or while
 *   this machine cannot store a job's files. */
#include "gateway/jobs/intake.h"

#include <sys/param.h>

#define MAX_CLAIMS 8
#define MAX_UNRECORDED 64    /* jobs that wait for Redis; a large pool must not outrun a slow one */
#define MAX_SLOW_FETCHES 100 /* that make room for more; another Runner may have their package */
#define WAIT_MS (25 * SECOND_MS)
#define POLL_MS SECOND_MS /* between the claims to a Server that does not hold them */

struct claim_slot {
    struct intake *intake;
    struct call *call;
    bool waits;
    int64_t sent_at;
};

struct intake {
    struct jobs *jobs;
    struct renewal *renewal;
    struct claim_slot claims[MAX_CLAIMS];
    int64_t open;
    int64_t streak; /* jobs in a row; 0 once the Server's queue was found empty */
    struct timer *pause;
    struct backoff backoff;
    bool paused;
    bool stopped;
};

/* How many more jobs some slots have use for, besides the `queued` and `running` that they have. */
static int64_t room_in(struct slot_load slots, int64_t replicas, int64_t queued, int64_t running)
{
    int64_t others_share = slots.shared - (slots.shared + replicas - 1) / replicas;
    int64_t under_cap = 2 * (slots.usable - others_share) - queued - running;

    /* A few are fetched ahead. A job that waits beside a free slot cannot use that slot, so then it
     * does not count as one of the few. */
    int64_t ahead = MAX(2, slots.usable / 4);

    return MIN(under_cap, slots.free + ahead - (slots.free ? 0 : queued));
}

int64_t intake_room(struct held_jobs held, struct pool_load load, int64_t max_parked)
{
    /* Parked jobs want no working slot, so one outage does not idle the rest of the pool. */
    int64_t parked = held.parked + load.blocked + load.on_unusable;
    int64_t queued = held.waiting - load.blocked;
    int64_t room = 0;

    if (parked < MAX(max_parked, 1))
        room =
            MAX(room_in(load.all, load.replicas, queued, MAX(held.judging - load.on_unusable, 0)),
                load.wants_new_job);
    /* To a backend that can take none of the queued jobs, those are parked as well. */
    if (parked + queued < max_parked)
        room = MAX(room, room_in(load.unawaited, load.replicas, 0, load.unawaited.busy));
    return MAX(room - held.arriving, 0);
}

static void back_off(struct intake *intake, const struct reply *reply)
{
    intake->streak = 1;
    timer_set(intake->pause, backoff_next(&intake->backoff, reply->retry_after_ms));
}

static void on_claim_answered(void *context, const struct reply *reply)
{
    struct claim_slot *claim = context;
    struct intake *intake = claim->intake;
    int64_t took_ms = clock_steady_ms() - claim->sent_at;

    claim->call = NULL;
    intake->open--;
    struct job *job =
        reply->kind == REPLY_OK && reply->body ? jobs_admit(intake->jobs, reply->body) : NULL;

    if (reply->kind != REPLY_OK) {
        if (reply->kind != REPLY_UNAVAILABLE)
            log_warning("the Server refused a claim: %s", reply->why.text);
        if (took_ms > POLL_MS) /* a long poll that a proxy cut is no sign of an outage */
            backoff_reset(&intake->backoff);
        back_off(intake, reply);
    } else if (!reply->body) {
        intake->streak = 0;
        backoff_reset(&intake->backoff);
        if (claim->waits && took_ms < POLL_MS)
            timer_set(intake->pause, POLL_MS - took_ms);
    } else if (job) {
        intake->streak++;
        backoff_reset(&intake->backoff);
        renewal_note_claim(intake->renewal, job, runner_granted_ms(reply->body, reply));
    } else {
        log_error("the Server sent a job without a usable id and lease token");
        back_off(intake, reply);
    }
    intake->jobs->changed(intake->jobs->context);
}

static void open_claim(struct intake *intake, struct claim_slot *claim)
{
    claim->intake = intake;
    claim->waits = intake->streak == 0;
    claim->sent_at = clock_steady_ms();
    claim->call = runner_claim(intake->jobs->session, renewal_first_lease_ms(intake->jobs->config),
                               claim->waits ? WAIT_MS : 0, on_claim_answered, claim);
    intake->open++;
}

static int64_t current_room(const struct jobs *jobs)
{
    const int64_t *counts = jobs->counts;
    int64_t stuck = jobs->failing_fetches + MIN(jobs->slow_fetches, MAX_SLOW_FETCHES);
    struct held_jobs held = {.arriving = counts[JOB_CLAIMED] + counts[JOB_FETCHING] - stuck,
                             .waiting = counts[JOB_WAITING],
                             .judging = counts[JOB_JUDGING],
                             .parked = counts[JOB_STAGED] + counts[JOB_DELIVERING] + stuck};

    return intake_room(held, pool_load(jobs->pool), jobs->config->jobs.max_parked);
}

void intake_consider(struct intake *intake)
{
    struct jobs *jobs = intake->jobs;

    if (intake->stopped || intake->paused || timer_is_set(intake->pause) ||
        !session_may_claim(jobs->session) || !redis_is_open(jobs->redis))
        return;

    int64_t wanted = MIN(current_room(jobs), MAX(intake->streak, 1));
    wanted = MIN(wanted, MAX_UNRECORDED - jobs->counts[JOB_CLAIMED]);
    if (intake->open < wanted && workspace_fault(jobs->workspace)) {
        timer_set(intake->pause, WORKSPACE_CHECK_MS);
        return;
    }
    for (size_t i = 0; i < MAX_CLAIMS && intake->open < wanted; i++)
        if (!intake->claims[i].call)
            open_claim(intake, &intake->claims[i]);
}

void intake_close_long_poll(struct intake *intake)
{
    for (size_t i = 0; i < MAX_CLAIMS; i++) {
        if (intake->claims[i].call && intake->claims[i].waits) {
            call_cancel(&intake->claims[i].call);
            intake->open--;
        }
    }
}

void intake_pause(struct intake *intake, bool paused)
{
    intake->paused = paused;
    if (paused)
        intake_close_long_poll(intake);
}

bool intake_is_paused(const struct intake *intake)
{
    return intake->paused;
}

void intake_stop(struct intake *intake)
{
    intake->stopped = true;
    intake_close_long_poll(intake);
}

bool intake_is_idle(const struct intake *intake)
{
    return intake->open == 0;
}

bool intake_found_no_job(const struct intake *intake)
{
    return !intake->stopped && !intake->paused && intake->streak == 0 &&
           session_may_claim(intake->jobs->session) && redis_is_open(intake->jobs->redis);
}

bool intake_expects_jobs(const struct intake *intake)
{
    const struct jobs *jobs = intake->jobs;

    return (intake->streak > 1 && intake->open > 0) ||
           jobs->counts[JOB_CLAIMED] + jobs->counts[JOB_FETCHING] >
               jobs->slow_fetches + jobs->failing_fetches;
}

struct intake *intake_new(struct jobs *jobs, struct renewal *renewal)
{
    struct intake *intake = xcalloc(1, sizeof *intake);

    *intake = (struct intake){.jobs = jobs,
                              .renewal = renewal,
                              .streak = 1,
                              .pause = timer_new(jobs->loop, jobs->changed, jobs->context),
                              .backoff = BACKOFF_QUICK};
    return intake;
}

void intake_free(struct intake *intake)
{
    for (size_t i = 0; i < MAX_CLAIMS; i++)
        call_cancel(&intake->claims[i].call);
    timer_free(intake->pause);
    free(intake);
}
