#include "gateway/jobs/keeping.h"

#include <utlist.h>

struct write {
    struct job *job;
    struct call *call;
    bool takes;
    bool ends;
    struct write *prev, *next;
};

void keeping_clear(struct keeping *keeping)
{
    struct write *write, *next;

    DL_FOREACH_SAFE (keeping->writes, write, next) {
        call_cancel(&write->call);
        free(write);
    }
    call_cancel(&keeping->recall);
    free(keeping->final_record);
    free(keeping->end_note);
}

void keeping_note_staged(struct keeping *keeping)
{
    keeping->spares_ticket |= !keeping->recalled;
    keeping->recalled = true;
    keeping->changed_parts |= PART_STAGED;
}

bool keeping_is_safe(const struct job *job)
{
    const struct keeping *keeping = &job->keeping;

    return keeping->recalled && keeping->intact && !keeping->writes;
}

bool keeping_is_settled(const struct job *job)
{
    return keeping_is_safe(job) ||
           (!redis_is_open(job->jobs->redis) && job->jobs->sharing.is_alone);
}

static bool is_being_taken(const struct keeping *keeping)
{
    const struct write *write;

    DL_FOREACH (keeping->writes, write)
        if (write->takes)
            return true;
    return !keeping->taken;
}

static void on_written(void *context, enum save_status status, int64_t epoch)
{
    struct write *write = context;
    struct job *job = write->job;
    struct keeping *keeping = &job->keeping;
    bool ended = write->ends && status != SAVE_CUT_OFF;

    if (status == SAVE_CUT_OFF && write->takes)
        keeping->taken = false;
    if (status != SAVE_DONE)
        keeping->intact = false;
    DL_DELETE(keeping->writes, write);
    free(write);
    if (status == SAVE_DONE && !is_being_taken(keeping))
        keeping->epoch = epoch;

    if (status == SAVE_FOREIGN && !job_has_ended(job))
        log_warning("job %s is dropped: another gateway has taken it over", job->id);
    if (status == SAVE_FOREIGN || ended)
        job_free(job);
    else if (status == SAVE_MISSING && !job_has_ended(job))
        keeping_save(job, NULL);
    else if (!keeping->writes)
        timer_set(job->settled, 0);
}

static struct write *write_new(struct job *job)
{
    struct write *write = xcalloc(1, sizeof *write);

    write->job = job;
    DL_APPEND(job->keeping.writes, write);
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
                                .attempts = job->history.attempts};
}

static void send_record(struct job *job, const char *reason)
{
    struct keeping *keeping = &job->keeping;
    struct write *write = write_new(job);
    enum save_mode mode = !keeping->taken ? SAVE_TAKE : keeping->intact ? SAVE_CHANGE : SAVE_WHOLE;
    unsigned parts = mode == SAVE_CHANGE ? keeping->changed_parts : PART_TICKET | PART_STAGED;
    char *claim = mode == SAVE_CHANGE ? NULL : claim_write(&job->claim);
    struct job_record record = {
        .summary = summarise(job, reason),
        .epoch = keeping->epoch,
        .lease_token = job->claim.lease_token,
        .claim = claim,
        .history = job->history.text,
        .attached = job->attached,
    };

    /* Until it has been read, earlier work must not be written over. */
    if (keeping->recalled) {
        if ((parts & PART_TICKET) && !keeping->spares_ticket)
            record.ticket = job->ticket ? job->ticket : "";
        if (parts & PART_STAGED)
            record.staged = &job->staged;
        keeping->changed_parts = 0;
    }
    keeping->taken = keeping->intact = true;
    write->takes = mode == SAVE_TAKE;
    write->call = records_save(job->jobs->redis, &record, mode, on_written, write);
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
    json_set(final_record, "report", json_object_get(job->staged.report));
    json_set(final_record, "steps", history_steps(&job->history));

    char *text = xstrdup(json_print(final_record));
    json_object_put(final_record);
    return text;
}

static enum leftover leftover_of(const struct job *job)
{
    if (job->state == JOB_DELIVERED)
        return KEEP_NOTHING;
    return staged_is_failure(&job->staged) ? KEEP_TICKET : KEEP_RESULT;
}

static void send_end(struct job *job)
{
    struct keeping *keeping = &job->keeping;
    struct job_summary summary = summarise(job, keeping->end_note);
    enum leftover leftover = leftover_of(job);

    if (!keeping->intact && leftover != KEEP_NOTHING) {
        keeping->taken = true; /* a job that has ended is not taken from anyone */
        send_record(job, NULL);
    }
    struct write *write = write_new(job);
    write->ends = true;
    write->call =
        records_end(job->jobs->redis, &summary, keeping->final_record, leftover, on_written, write);
}

void keeping_save(struct job *job, const char *reason)
{
    struct keeping *keeping = &job->keeping;

    /* Written once, so that Redis can tell a repeat. */
    if (job_has_ended(job) && !keeping->final_record) {
        struct job_summary summary = summarise(job, reason);

        keeping->final_record = write_final_record(job, &summary);
        keeping->end_note = xstrdup(reason);
    }
    if (!redis_is_open(job->jobs->redis)) {
        keeping->intact = false;
        timer_set(job->settled, 0);
    } else if (job_has_ended(job)) {
        send_end(job);
    } else {
        send_record(job, reason);
    }
}
