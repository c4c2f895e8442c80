/* A change of a job is sent to Redis as one write, behind those before it. The first write takes
 * the job for this gateway, and the last one removes it and files its history.
 *
 * When something goes wrong:
 * - While Redis is away nothing is sent. Once it is back, the whole record is written again.
 * - A Redis that turns out to lack the record gets the whole of it too.
 * - If another gateway has taken the job over, it is dropped here. */
#include "gateway/jobs/persist.h"

#include <utlist.h>

#include "gateway/jobs/evidence.h"
#include "gateway/jobs/job.h"

#define DEFER_MS 50

struct deferred_move {
    struct job_summary summary;
    char *reason, *backend; /* that it borrows */
    struct timer *due;
};

struct job_write {
    struct job *job;
    struct call *call;
    bool takes;
    bool ends;
    struct job_write *prev, *next;
};

static void forget_deferred(struct persistence *persistence)
{
    if (!persistence->deferred)
        return;
    timer_free(persistence->deferred->due);
    free(persistence->deferred->reason);
    free(persistence->deferred->backend);
    free(persistence->deferred);
    persistence->deferred = NULL;
}

void persist_clear(struct persistence *persistence)
{
    struct job_write *write, *next;

    DL_FOREACH_SAFE (persistence->writes, write, next) {
        call_cancel(&write->call);
        free(write);
    }
    call_cancel(&persistence->recall);
    forget_deferred(persistence);
    free(persistence->final_record);
    free(persistence->end_note);
}

void persist_note_staged(struct persistence *persistence)
{
    persistence->spares_ticket |= !persistence->recalled;
    persistence->recalled = true;
    persistence->changed_parts |= PART_STAGED;
}

bool persist_has_been_saved(const struct job *job)
{
    return job->persistence.epoch > 0;
}

bool persist_is_safe(const struct job *job)
{
    const struct persistence *persistence = &job->persistence;

    return persistence->recalled && persistence->intact && !persistence->writes;
}

bool persist_is_settled(const struct job *job)
{
    return persist_is_safe(job) || (!redis_is_open(job->jobs->redis) && job->jobs->is_alone);
}

static bool is_being_taken(const struct persistence *persistence)
{
    const struct job_write *write;

    DL_FOREACH (persistence->writes, write)
        if (write->takes)
            return true;
    return !persistence->taken;
}

static void on_record_written(void *context, enum save_status status, int64_t epoch)
{
    struct job_write *write = context;
    struct job *job = write->job;
    struct persistence *persistence = &job->persistence;
    bool ended = write->ends && status != SAVE_CUT_OFF;

    if (status == SAVE_CUT_OFF && write->takes)
        persistence->taken = false;
    if (status != SAVE_DONE)
        persistence->intact = false;
    DL_DELETE(persistence->writes, write);
    free(write);
    if (status == SAVE_DONE && !is_being_taken(persistence))
        persistence->epoch = epoch;

    if (status == SAVE_FOREIGN && !job_has_ended(job))
        log_warning("job %s is dropped: another gateway has taken it over", job->id);
    if (status == SAVE_FOREIGN || ended)
        job_free(job);
    else if (status == SAVE_MISSING && !job_has_ended(job))
        persist_save(job, NULL);
    else if (!persistence->writes)
        timer_set(job->settled, 0);
}

static struct job_write *write_new(struct job *job)
{
    struct job_write *write = xcalloc(1, sizeof *write);

    write->job = job;
    DL_APPEND(job->persistence.writes, write);
    return write;
}

static struct job_summary summarise(const struct job *job, const char *reason)
{
    return (struct job_summary){.id = job->id,
                                .submission_id = job->claim.submission_id,
                                .problem_type = job->claim.problem_type,
                                .language = job->claim.language,
                                .backend = job->history.backend,
                                .state = job_state_name(job->state),
                                .reason = reason,
                                .claimed_at = job->history.began,
                                .attempts = job->history.attempts,
                                .is_requeued = job->is_requeued};
}

static void send_record(struct job *job, const char *reason)
{
    struct persistence *persistence = &job->persistence;
    struct job_write *write = write_new(job);
    enum save_mode mode = !persistence->taken   ? SAVE_TAKE
                          : persistence->intact ? SAVE_CHANGE
                                                : SAVE_WHOLE;
    unsigned parts = mode == SAVE_CHANGE ? persistence->changed_parts : PART_TICKET | PART_STAGED;
    char *claim = mode == SAVE_CHANGE ? NULL : claim_write(&job->claim);
    struct job_record record = {
        .summary = summarise(job, reason),
        .epoch = persistence->epoch,
        .lease_token = job->claim.lease_token,
        .claim = claim,
        .history = job->history.text,
        .earlier = persistence->deferred ? &persistence->deferred->summary : NULL,
        .attached = job->attached,
    };

    /* Until it has been read, earlier work must not be written over. */
    if (persistence->recalled) {
        if ((parts & PART_TICKET) && !persistence->spares_ticket)
            record.ticket = job->ticket ? job->ticket : "";
        if (parts & PART_STAGED)
            record.staged = &job->staged;
        persistence->changed_parts = 0;
    }
    persistence->taken = persistence->intact = true;
    write->takes = mode == SAVE_TAKE;
    write->call = records_save(job->jobs->redis, &record, mode, on_record_written, write);
    free(claim);
}

static char *write_final_record(const struct job *job, const struct job_summary *summary)
{
    json_object *final_record = json_new_object();

    json_set_string(final_record, "jobId", summary->id);
    json_set_string(final_record, "submissionId", summary->submission_id);
    json_set_string(final_record, "problemType", summary->problem_type);
    json_set_string(final_record, "language", summary->language);
    json_set_string(final_record, "state", summary->state);
    json_set_string(final_record, "backend", summary->backend);
    json_set_int(final_record, "claimedAt", summary->claimed_at);
    json_set_int(final_record, "endedAt", clock_wall_ms());
    if (job->state == JOB_FAILED)
        json_set_bool(final_record, "requeued", job->is_requeued);
    json_set(final_record, "evidence", evidence_of_claim(&job->claim));
    json_set(final_record, "report", json_object_get(job->staged.report));
    json_set(final_record, "steps", json_new_verbatim(job->history.text));

    char *text = xstrdup(json_print(final_record));
    json_object_put(final_record);
    return text;
}

static enum leftover leftover_of(const struct job *job)
{
    if (job->state == JOB_DELIVERED)
        return KEEP_NOTHING;
    return staged_outlasts_delivery(&job->staged) ? KEEP_RESULT : KEEP_TICKET;
}

static void send_end(struct job *job)
{
    struct persistence *persistence = &job->persistence;
    struct job_summary summary = summarise(job, persistence->end_note);
    enum leftover leftover = leftover_of(job);

    if (!persistence->intact && leftover != KEEP_NOTHING) {
        persistence->taken = true; /* a job that has ended is not taken from anyone */
        send_record(job, NULL);
    }
    struct job_write *write = write_new(job);
    write->ends = true;
    write->call = records_end(job->jobs->redis, &summary, persistence->final_record, leftover,
                              on_record_written, write);
}

void persist_save(struct job *job, const char *reason)
{
    struct persistence *persistence = &job->persistence;

    /* Written once, so that Redis can tell a repeat. */
    if (job_has_ended(job) && !persistence->final_record) {
        struct job_summary summary = summarise(job, reason);

        persistence->final_record = write_final_record(job, &summary);
        persistence->end_note = xstrdup(reason);
    }
    if (!redis_is_open(job->jobs->redis)) {
        persistence->intact = false;
        timer_set(job->settled, 0);
    } else if (job_has_ended(job)) {
        send_end(job);
    } else {
        send_record(job, reason);
    }
    forget_deferred(persistence);
}

void persist_flush(struct job *job)
{
    if (job->persistence.deferred)
        persist_save(job, NULL);
}

static void on_deferred_due(void *job)
{
    persist_flush(job);
}

void persist_defer(struct job *job, const char *reason)
{
    if (job->persistence.deferred) {
        persist_save(job, reason);
        return;
    }
    struct deferred_move *move = job->persistence.deferred = xcalloc(1, sizeof *move);

    move->summary = summarise(job, NULL);
    move->summary.reason = move->reason = xstrdup(reason);
    move->summary.backend = move->backend = xstrdup(job->history.backend);
    move->due = timer_new(job->jobs->loop, on_deferred_due, job);
    timer_set(move->due, DEFER_MS);
}
