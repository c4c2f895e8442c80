#include "gateway/jobs/job.h"

#include <assert.h>
#include <string.h>
#include <utlist.h>

#include "gateway/jobs/keeping.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

#define TO(state) (1U << (state))
#define GIVEN_UP (TO(JOB_LOST) | TO(JOB_RELEASED))

/* A move back to claimed takes up earlier work that Redis could not tell of at the time, or
 * fetches damaged files anew. */
static const struct {
    const char *name;
    unsigned moves;
    enum log_level level;
} states[JOB_STATE_COUNT] = {
    [JOB_CLAIMED] = {"claimed", TO(JOB_FETCHING) | TO(JOB_STAGED) | TO(JOB_FAILED) | GIVEN_UP,
                     LOG_LEVEL_INFO},
    [JOB_FETCHING] = {"fetching", TO(JOB_WAITING) | TO(JOB_STAGED) | TO(JOB_CLAIMED) | GIVEN_UP,
                      LOG_LEVEL_DEBUG},
    [JOB_WAITING] = {"waiting", TO(JOB_JUDGING) | TO(JOB_STAGED) | TO(JOB_CLAIMED) | GIVEN_UP,
                     LOG_LEVEL_DEBUG},
    [JOB_JUDGING] = {"judging", TO(JOB_WAITING) | TO(JOB_STAGED) | TO(JOB_CLAIMED) | GIVEN_UP,
                     LOG_LEVEL_INFO},
    [JOB_STAGED] = {"staged", TO(JOB_DELIVERING) | TO(JOB_FAILED) | GIVEN_UP, LOG_LEVEL_DEBUG},
    [JOB_DELIVERING] = {"delivering",
                        TO(JOB_DELIVERED) | TO(JOB_FAILED) | TO(JOB_STAGED) | GIVEN_UP,
                        LOG_LEVEL_DEBUG},
    [JOB_DELIVERED] = {"delivered", 0, LOG_LEVEL_INFO},
    [JOB_FAILED] = {"failed", 0, LOG_LEVEL_ERROR},
    [JOB_LOST] = {"lost", 0, LOG_LEVEL_WARNING},
    [JOB_RELEASED] = {"released", 0, LOG_LEVEL_INFO},
};

const char *job_state_name(enum job_state state)
{
    return states[state].name;
}

bool job_has_ended(const struct job *job)
{
    return !states[job->state].moves;
}

struct lease job_lease(const struct job *job)
{
    return (struct lease){job->id, job->claim.lease_token};
}

static void record(struct job *job, struct job_move move, enum log_level level)
{
    const char *state = job_state_name(job->state);

    log_line(level, "job %s %s: %s", job->id, state, move.note);
    history_add(&job->history, (struct history_step){state, move.note, move.backend, move.facts});
    keeping_save(job, move.note);
    job->jobs->changed(job->jobs->context);
}

void job_move(struct job *job, struct job_move move)
{
    struct jobs *jobs = job->jobs;

    assert(states[job->state].moves & TO(move.to));
    jobs->counts[job->state]--;
    job->state = move.to;
    jobs->counts[job->state]++;
    jobs->moved(jobs->context, job);
    if (job->state >= JOB_STAGED)
        quarantine_leave(job);
    if (job_has_ended(job)) {
        job_stop_work(job);
        HASH_DEL(jobs->held, job);
        DL_APPEND(jobs->ended, job);
    }
    record(job, move, move.is_trouble ? LOG_LEVEL_WARNING : states[move.to].level);
}

void job_note(struct job *job, const char *note, json_object *facts)
{
    record(job, (struct job_move){.note = note, .facts = facts}, LOG_LEVEL_INFO);
}

struct job *job_new(struct jobs *jobs, struct claim *claim, struct history history,
                    timer_fn *advance)
{
    struct job *job = xcalloc(1, sizeof *job);

    job->jobs = jobs;
    job->id = xstrdup(claim->job_id);
    job->claim = *claim;
    job->history = history;
    job->settled = timer_new(jobs->loop, advance, job);
    *claim = (struct claim){0};
    HASH_ADD_KEYPTR(hh, jobs->held, job->id, strlen(job->id), job);
    jobs->counts[JOB_CLAIMED]++;
    return job;
}

void job_stop_work(struct job *job)
{
    call_cancel(&job->step);
    call_cancel(&job->progress);
    cache_release(job->package);
    job->package = NULL;
    if (job->folder)
        worker_remove_tree(job->jobs->loop, job->folder);
    text_replace(&job->folder, NULL);
    text_replace(&job->source_path, NULL);
}

void job_free(struct job *job)
{
    struct jobs *jobs = job->jobs;

    job_stop_work(job);
    if (job_has_ended(job)) {
        DL_DELETE(jobs->ended, job);
    } else {
        quarantine_leave(job);
        HASH_DEL(jobs->held, job);
        jobs->counts[job->state]--;
    }
    keeping_clear(&job->keeping);
    timer_free(job->settled);
    claim_clear(&job->claim);
    staged_clear(&job->staged);
    free(job->ticket);
    history_clear(&job->history);
    free(job->id);
    free(job);
    jobs->changed(jobs->context);
}
