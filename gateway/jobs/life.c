#include "gateway/jobs/life.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "gateway/jobs/delivery.h"
#include "gateway/jobs/fetch.h"
#include "gateway/jobs/judging.h"
#include "gateway/jobs/keeping.h"
#include "gateway/jobs/staging.h"
#include "protocol/base/text.h"

static void lose(struct job *job, const char *why)
{
    job_move(job, (struct job_move){.to = JOB_LOST, .note = why});
}

static void on_delivered(struct job *job, enum delivery_end end, const char *why)
{
    struct error text;

    job->step = NULL;
    if (end == DELIVERY_TAKEN) {
        staging_describe(&job->staged, &text);
        job_move(job, (struct job_move){.to = staged_is_failure(&job->staged) ? JOB_FAILED
                                                                              : JOB_DELIVERED,
                                        .note = text.text});
    } else if (end == DELIVERY_REFUSED && !staged_is_failure(&job->staged)) {
        error_set(&text, "the Server refused the result: %s", why);
        staging_fail(job, text.text);
    } else {
        lose(job, why);
    }
}

static void on_fetched(struct job *job, enum fetch_end end, const char *why)
{
    job->step = NULL;
    if (end == FETCH_DONE)
        judging_start(job);
    else if (end == FETCH_FAILED)
        staging_fail(job, why);
    else
        lose(job, why);
}

static void begin(struct job *job)
{
    struct error why;

    if (job->staged.report) {
        job_move(job, (struct job_move){.to = JOB_STAGED, .note = "its result was kept"});
    } else if (job->claim.defect) {
        staging_fail(job, job->claim.defect);
    } else if (job->crashes >= QUARANTINE_MAX_CRASHES) {
        error_set(&why, "the gateway has crashed %" PRId64 " times while at work on this job",
                  job->crashes);
        staging_fail(job, why.text);
    } else if (quarantine_admit(job)) {
        job_move(job, (struct job_move){.to = JOB_FETCHING, .note = "its source and package"});
        job->step = fetch_start(job, on_fetched);
    }
}

/* The steps that wait for Redis go on from here. */
static void advance(void *context)
{
    struct job *job = context;

    if (job->jobs->frozen || !keeping_is_settled(job))
        return;
    if (job->state == JOB_CLAIMED) {
        begin(job);
    } else if (job->state == JOB_STAGED) {
        job_move(job, (struct job_move){.to = JOB_DELIVERING, .note = "to the Server"});
        job->step = delivery_start(job, on_delivered);
    } else if (job->state == JOB_WAITING && job->is_set_back) {
        judging_review_setback(job);
    } else if (keeping_is_safe(job)) {
        judging_note_safe(job);
    }
}

static void take_up_work(struct job *job, const struct job_record *record)
{
    text_replace(&job->ticket, record->ticket);
    if (record->staged)
        staged_copy(&job->staged, record->staged);
}

static void on_recalled(void *context, const struct job_record *found)
{
    struct job *job = context;

    job->keeping.recall = NULL;
    timer_set(job->settled, 0);
    if (!found || job->keeping.recalled || job_has_ended(job))
        return;
    job->keeping.recalled = true;
    job->crashes = MIN(found->crashes, QUARANTINE_MAX_CRASHES - 1);

    /* A failure belongs to the delivery that met it. This one gets its own try. */
    struct job_record record = *found;
    if (record.staged && staged_is_failure(record.staged)) {
        record.staged = NULL;
        job->keeping.changed_parts |= PART_STAGED;
    }
    if (record.staged || record.ticket) {
        job_stop_work(job);
        take_up_work(job, &record);
        if (job->state != JOB_CLAIMED)
            job_move(job,
                     (struct job_move){.to = JOB_CLAIMED, .note = "Redis has earlier work on it"});
    }
    if (job->keeping.changed_parts)
        keeping_save(job, NULL);
}

static void recall(struct job *job)
{
    if (!job->keeping.recalled && !job->keeping.recall && redis_is_open(job->jobs->redis))
        job->keeping.recall = records_load(job->jobs->redis, job->id, on_recalled, job);
}

struct job *life_find_id(struct jobs *jobs, const char *id)
{
    struct job *job = NULL;

    if (id)
        HASH_FIND_STR(jobs->held, id, job);
    return job;
}

struct job *life_find(struct jobs *jobs, struct lease lease)
{
    struct job *job = life_find_id(jobs, lease.job_id);

    return job && text_equal(job->claim.lease_token, lease.token) ? job : NULL;
}

/* The steps that talk to the Server start over, so that no refusal of the old token can reach the
 * job. An evaluation goes on, and borrows from the old claim, so only the token is replaced. */
static void replace_lease(struct job *job, const char *token)
{
    bool talks = job->step && (job->state == JOB_FETCHING || job->state == JOB_DELIVERING);

    if (talks)
        job_stop_work(job);
    claim_replace_token(&job->claim, token);
    job->keeping.taken = false;
    job->keeping.epoch = 0;
    job_note(job, "delivered again under a new lease; its work so far is kept", NULL);
    if (talks)
        job->step = job->state == JOB_FETCHING ? fetch_start(job, on_fetched)
                                               : delivery_start(job, on_delivered);
}

static void announce(struct job *job, const char *how)
{
    const struct claim *claim = &job->claim;
    struct error note;

    error_set(&note, "%ssubmission %s, %s, %.64s", how, claim->submission_id, claim->problem_type,
              claim->language ? claim->language : "no language");
    job_note(job, note.text, NULL);
}

bool life_admit(struct jobs *jobs, json_object *document)
{
    struct claim claim;
    struct error note;

    if (!claim_read(&claim, document, &jobs->documents))
        return false;

    struct job *job = life_find_id(jobs, claim.job_id);
    /* The Server requeues a failure at once, so the job can be back before the report's answer. */
    if (job && staged_is_failure(&job->staged)) {
        staging_describe(&job->staged, &note);
        job_move(job, (struct job_move){.to = JOB_FAILED, .note = note.text});
        job = NULL;
    }
    if (job) {
        replace_lease(job, claim.lease_token);
        claim_clear(&claim);
        return true;
    }
    job = job_new(jobs, &claim, (struct history){0}, advance);
    announce(job, "");
    recall(job);
    return true;
}

bool life_resume(struct jobs *jobs, const struct job_record *record)
{
    json_object *document = json_parse_stored(record->claim, json_type_object);
    struct claim claim;
    bool readable = claim_read(&claim, document, &jobs->documents);

    json_object_put(document);
    if (!readable)
        return false;
    if (life_find_id(jobs, claim.job_id)) {
        claim_clear(&claim);
        return true;
    }

    struct job *job = job_new(jobs, &claim, history_read(record->history), advance);
    job->keeping.recalled = job->keeping.taken = true;
    job->keeping.epoch = record->epoch;
    job->crashes = record->crashes;
    job->attached = record->attached;
    take_up_work(job, record);
    announce(job, "resumed on its lease: ");
    return true;
}

void life_write_back(struct jobs *jobs)
{
    struct job *job, *next;

    /* An ended job goes first, since the Server may have delivered the same id again. */
    DL_FOREACH (jobs->ended, job)
        keeping_save(job, NULL);
    HASH_ITER (hh, jobs->held, job, next) {
        keeping_save(job, NULL);
        recall(job);
    }
}

void life_go_on_unsaved(struct jobs *jobs)
{
    struct job *job, *next;

    DL_FOREACH (jobs->ended, job)
        job->keeping.intact = false;
    HASH_ITER (hh, jobs->held, job, next) {
        job->keeping.intact = false;
        timer_set(job->settled, 0);
    }
}
