/* A claimed job is written to Redis, and its source and package are fetched. It is then evaluated
 * on the pool. Its result is staged, which means written to Redis, and then delivered. advance()
 * takes each step that has to wait for Redis.
 *
 * When something goes wrong:
 * - A job that cannot be judged gets an infrastructure failure as its result, which is staged and
 *   delivered like any other.
 * - A job whose files were damaged goes back to claimed, and fetches them again.
 * - A job whose lease has ended is lost. If the Server delivers it again, the result or the ticket
 *   that Redis has kept is used.
 * - After a crash, the job is resumed from Redis on its old lease. */
#include "gateway/jobs/job.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>
#include <utlist.h>

#include "gateway/jobs/delivery.h"
#include "gateway/jobs/evidence.h"
#include "gateway/jobs/fetch.h"
#include "gateway/jobs/shadow.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

#define MAX_FRESH_STARTS 3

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

static void record_step(struct job *job, struct job_move move, enum log_level level)
{
    const char *state = job_state_name(job->state);

    log_line(level, "job %s %s: %s", job->id, state, move.note);
    history_add(&job->history, (struct history_step){state, move.note, move.backend, move.facts});
    if (move.is_brief)
        persist_defer(job, move.note);
    else
        persist_save(job, move.note);
    job->jobs->changed(job->jobs->context);
}

void job_move(struct job *job, struct job_move move)
{
    struct jobs *jobs = job->jobs;
    int64_t now = clock_steady_ms();

    assert(states[job->state].moves & TO(move.to));
    if (!states[move.to].moves)
        persist_flush(job);
    job->times.in_state_ms[job->state] += now - job->times.moved_at;
    job->times.moved_at = now;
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
    record_step(job, move, move.is_trouble ? LOG_LEVEL_WARNING : states[move.to].level);
}

void job_note(struct job *job, const char *note, json_object *facts)
{
    record_step(job, (struct job_move){.note = note, .facts = facts}, LOG_LEVEL_INFO);
}

void job_stop_work(struct job *job)
{
    call_cancel(&job->step);
    call_cancel(&job->progress);
    package_cache_release(job->package);
    job->package = NULL;
    if (job->folder)
        worker_remove_tree(job->jobs->loop, job->folder);
    text_replace(&job->folder, NULL);
    text_replace(&job->source_path, NULL);
    text_replace(&job->evaluated_on, NULL);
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
    persist_clear(&job->persistence);
    timer_free(job->settled);
    claim_clear(&job->claim);
    staged_clear(&job->staged);
    free(job->ticket);
    free(job->times.backend);
    history_clear(&job->history);
    free(job);
    jobs->changed(jobs->context);
}

/* Staging. */

/* The verdict and score, or the reason for a failure. */
static void describe_result(const struct staged *staged, struct error *text)
{
    const char *reason = json_member_string(staged->report, "failureReason");
    const char *verdict = json_member_string(staged->report, "verdict");
    double score = 0, max_score = 0;

    json_member_number(staged->report, "score", &score);
    json_member_number(staged->report, "maxScore", &max_score);
    if (verdict)
        error_set(text, "%s, %g of %g", verdict, score, max_score);
    else
        error_set(text, "%s", reason ? reason : "no reason was recorded");
}

/* The Server takes no empty file. */
static char *take_text(char **text)
{
    char *taken = *text && !text_is_blank(*text) ? *text : NULL;

    if (taken)
        *text = NULL;
    return taken;
}

/* Moves the log and the details out of `result`. `facts` may be NULL. */
static void stage_result(struct job *job, struct result *result, json_object *facts, bool is_final)
{
    struct staged *staged = &job->staged;
    struct error note;

    job_stop_work(job);
    staged_clear(staged);
    staged->report = result_to_report(result);
    staged->is_final = is_final;
    staged->files[STAGED_LOG] = take_text(&result->log);
    staged->files[STAGED_DETAILS] = take_text(&result->details);
    /* Not as `log`: that would stay on the attempt, and block the real one of a later delivery. */
    if (result->failure_reason) {
        char *history = history_to_text(&job->history);

        staged->files[STAGED_GATEWAY_LOG] =
            xasprintf("Not judged: %s\n\n%s", result->failure_reason, history);
        free(history);
    }
    job->attached = false;
    persist_note_staged(&job->persistence);
    describe_result(staged, &note);
    job_move(job, (struct job_move){.to = JOB_STAGED, .note = note.text, .facts = facts});
}

static void stage_failure(struct job *job, const char *reason, bool is_final)
{
    struct result result = {0};

    result_fail(&result, "%s", reason);
    stage_result(job, &result, NULL, is_final);
    result_clear(&result);
}

void job_fail(struct job *job, const char *reason)
{
    stage_failure(job, reason, false);
}

void job_fail_for_good(struct job *job, const char *reason)
{
    stage_failure(job, reason, true);
}

/* Judging. */

struct ticket_wait {
    struct call call;
    struct job *job;
    ticket_kept_fn *done;
    void *context;
};

static void ticket_wait_free(struct call *call)
{
    struct ticket_wait *wait = (struct ticket_wait *)call;

    wait->job->ticket_wait = NULL;
    free(wait);
}

/* Redis has confirmed the job as it is, so a grader that waits for that may send it. */
static void confirm_ticket(struct job *job)
{
    if (!job->ticket_wait)
        return;
    struct ticket_wait wait = *job->ticket_wait;
    ticket_wait_free(&job->ticket_wait->call);
    wait.done(wait.context);
}

static struct call *save_ticket(void *store_context, const char *record, ticket_kept_fn *done,
                                void *context)
{
    struct job *job = store_context;

    text_replace(&job->ticket, record);
    job->persistence.changed_parts |= PART_TICKET;
    persist_save(job, NULL);
    if (!done)
        return NULL;
    job->ticket_wait = xcalloc(1, sizeof *job->ticket_wait);
    *job->ticket_wait = (struct ticket_wait){{ticket_wait_free}, job, done, context};
    return &job->ticket_wait->call;
}

/* It is a courtesy. Renewals are what keeps the lease, and what notices its loss. */
static void on_progress_sent(void *context, const struct reply *reply)
{
    (void)reply;
    ((struct job *)context)->progress = NULL;
}

static void on_attempt_started(void *context, const char *backend)
{
    struct job *job = context;
    struct error note;

    if (!job->evaluated_on)
        job->evaluated_on = xstrdup(backend);
    error_set(&note, "on %s", backend);
    job_move(job, (struct job_move){.to = JOB_JUDGING, .note = note.text, .backend = backend});
    if (!job->progress)
        job->progress = runner_progress(job->jobs->session, job_lease(job), on_progress_sent, job);
}

static void start_afresh(struct job *job, const char *damage)
{
    struct error why;

    if (job->fresh_starts++ == MAX_FRESH_STARTS) {
        error_set(&why, "its files are damaged each time that it is judged: %s", damage);
        job_fail(job, why.text);
        return;
    }
    job_stop_work(job);
    error_set(&why, "it starts again, since its files are damaged: %s", damage);
    job_move(job, (struct job_move){.to = JOB_CLAIMED, .note = why.text, .is_trouble = true});
    timer_set(job->settled, 0);
}

/* If the files of a job that was set back are damaged, it starts again with new ones. */
static void check_files_after_setback(struct job *job)
{
    struct error damage;

    job->is_set_back = false;
    if (!cached_package_is_intact(job->package, &damage))
        start_afresh(job, damage.text);
}

static void on_set_back(void *context, const char *backend, const char *note)
{
    struct job *job = context;

    job->is_set_back = true;
    if (text_equal(backend, job->evaluated_on))
        text_replace(&job->evaluated_on, NULL);
    job_move(job, (struct job_move){
                      .to = JOB_WAITING, .note = note, .backend = backend, .is_trouble = true});
}

static void on_waits_again(void *job, const char *note)
{
    job_move(job, (struct job_move){.to = JOB_WAITING, .note = note});
}

static void on_files_damaged(void *context, const char *damage)
{
    struct job *job = context;

    job->step = NULL;
    start_afresh(job, damage);
}

static void note_test_times(struct job *job, json_object *facts)
{
    json_object *times = json_member(facts, "timesMs", json_type_object);

    text_replace(&job->times.backend, job->evaluated_on);
    job->times.was_overruled = json_has(facts, "overruled");
    job->times.was_executed = times != NULL;
    if (!times)
        return;
    json_object_object_foreach (times, test, ms) {
        (void)test;
        job->times.tests_ms += json_object_get_int64(ms);
    }
}

static void on_evaluated(void *context, struct result *result, json_object *facts)
{
    struct job *job = context;
    struct error damage;

    job->step = NULL;
    if (!cached_package_is_intact(job->package, &damage)) {
        start_afresh(job, damage.text);
        return;
    }
    if (result->verdict && job->evaluated_on) {
        note_test_times(job, facts);
        shadows_copy_job(job, result);
    }
    evidence_add_tests(facts, result->details);
    stage_result(job, result, facts, json_has(facts, "culprit"));
}

struct submission job_submission(const struct claim *claim, const char *source_path,
                                 const struct cached_package *package)
{
    return (struct submission){.job_id = claim->job_id,
                               .submission_id = claim->submission_id,
                               .problem_type = claim->problem_type,
                               .language = claim->language,
                               .source_path = source_path,
                               .file_name = claim->file_name,
                               .package_folder = cached_package_folders(package).files,
                               .props = claim->props,
                               .problem_version_props = claim->problem_version_props,
                               .config = claim->config};
}

static void start_evaluation(struct job *job)
{
    job_move(job, (struct job_move){.to = JOB_WAITING, .note = "for a slot", .is_brief = true});
    job->evaluation = (struct evaluation_request){
        .loop = job->jobs->loop,
        .pool = job->jobs->pool,
        .submission = job_submission(&job->claim, job->source_path, job->package),
        .folder = job->folder,
        .builds_folder = cached_package_folders(job->package).builds,
        .may_stop_early = true,
        .tickets = {.kept = job->ticket, .keep = save_ticket, .context = job},
        .started = on_attempt_started,
        .set_back = on_set_back,
        .waits_again = on_waits_again,
        .damaged = on_files_damaged,
        .source_stamp = job->source_stamp,
        .done = on_evaluated,
        .context = job,
    };
    job->step = evaluate(&job->evaluation);
}

/* From one state to the next. */

static void lose(struct job *job, const char *why)
{
    job_move(job, (struct job_move){.to = JOB_LOST, .note = why});
}

static void on_delivered(struct job *job, enum delivery_end end, const char *why)
{
    struct error text;

    job->step = NULL;
    if (end == DELIVERY_TAKEN || end == DELIVERY_REQUEUED) {
        job->is_requeued = end == DELIVERY_REQUEUED;
        describe_result(&job->staged, &text);
        job_move(job, (struct job_move){.to = staged_is_failure(&job->staged) ? JOB_FAILED
                                                                              : JOB_DELIVERED,
                                        .note = text.text});
    } else if (end == DELIVERY_REFUSED && !staged_is_failure(&job->staged)) {
        error_set(&text, "the Server refused the result: %s", why);
        job_fail(job, text.text);
    } else {
        lose(job, why);
    }
}

static void on_files_fetched(struct job *job, enum fetch_end end, const char *why)
{
    job->step = NULL;
    if (end == FETCH_DONE)
        start_evaluation(job);
    else if (end == FETCH_FAILED)
        job_fail(job, why);
    else
        lose(job, why);
}

static void start_claimed_job(struct job *job)
{
    struct error why;

    if (job->staged.report) {
        job_move(job, (struct job_move){.to = JOB_STAGED, .note = "its result was kept"});
    } else if (job->claim.defect) {
        job_fail(job, job->claim.defect);
    } else if (job->crashes >= QUARANTINE_MAX_CRASHES) {
        error_set(&why, "the gateway has crashed %" PRId64 " times while at work on this job",
                  job->crashes);
        job_fail(job, why.text);
    } else if (quarantine_admit(job)) {
        job_move(job, (struct job_move){.to = JOB_FETCHING, .note = "its source and package"});
        job->step = fetch_start(job, on_files_fetched);
    }
}

/* The steps that wait for Redis go on from here. */
static void advance(void *context)
{
    struct job *job = context;

    if (job->jobs->frozen || !persist_is_settled(job))
        return;
    if (job->state == JOB_CLAIMED) {
        start_claimed_job(job);
    } else if (job->state == JOB_STAGED) {
        job_move(job, (struct job_move){
                          .to = JOB_DELIVERING, .note = "to the Server", .is_brief = true});
        job->step = delivery_start(job, on_delivered);
    } else if (job->state == JOB_WAITING && job->is_set_back) {
        check_files_after_setback(job);
    } else if (persist_is_safe(job)) {
        confirm_ticket(job);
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

    job->persistence.recall = NULL;
    timer_set(job->settled, 0);
    if (!found || job->persistence.recalled || job_has_ended(job))
        return;
    job->persistence.recalled = true;
    job->crashes = MIN(found->crashes, QUARANTINE_MAX_CRASHES - 1);

    struct job_record record = *found;
    if (record.staged && !staged_outlasts_delivery(record.staged)) {
        record.staged = NULL;
        job->persistence.changed_parts |= PART_STAGED;
    }
    if (record.staged || record.ticket) {
        job_stop_work(job);
        take_up_work(job, &record);
        if (job->state != JOB_CLAIMED)
            job_move(job,
                     (struct job_move){.to = JOB_CLAIMED, .note = "Redis has earlier work on it"});
    }
    if (job->persistence.changed_parts)
        persist_save(job, NULL);
}

static void recall(struct job *job)
{
    if (!job->persistence.recalled && !job->persistence.recall && redis_is_open(job->jobs->redis))
        job->persistence.recall = records_load(job->jobs->redis, job->id, on_recalled, job);
}

/* Holds a job, as claimed. It takes over the claim and the history. */
static struct job *job_new(struct jobs *jobs, struct claim *claim, struct history history)
{
    struct job *job = xcalloc(1, sizeof *job);

    job->jobs = jobs;
    job->id = claim->job_id;
    job->claim = *claim;
    job->history = history;
    job->times.held_since = job->times.moved_at = clock_steady_ms();
    job->settled = timer_new(jobs->loop, advance, job);
    *claim = (struct claim){0};
    HASH_ADD_KEYPTR(hh, jobs->held, job->id, strlen(job->id), job);
    jobs->counts[JOB_CLAIMED]++;
    return job;
}

struct job *jobs_find(struct jobs *jobs, const char *id)
{
    struct job *job = NULL;

    if (id)
        HASH_FIND_STR(jobs->held, id, job);
    return job;
}

struct job *jobs_find_lease(struct jobs *jobs, struct lease lease)
{
    struct job *job = jobs_find(jobs, lease.job_id);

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
    job->persistence.taken = false;
    job->persistence.epoch = 0;
    job_note(job, "delivered again under a new lease; its work so far is kept", NULL);
    if (talks)
        job->step = job->state == JOB_FETCHING ? fetch_start(job, on_files_fetched)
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

struct job *jobs_admit(struct jobs *jobs, json_object *document)
{
    struct claim claim;
    struct error note;

    if (!claim_read(&claim, document, &jobs->documents))
        return NULL;

    struct job *job = jobs_find(jobs, claim.job_id);
    /* The Server requeues a failure at once, so the job can be back before the report's answer. */
    if (job && staged_is_failure(&job->staged)) {
        describe_result(&job->staged, &note);
        job->is_requeued = true;
        job_move(job, (struct job_move){.to = JOB_FAILED, .note = note.text});
        job = NULL;
    }
    if (job) {
        replace_lease(job, claim.lease_token);
        claim_clear(&claim);
        return job;
    }
    job = job_new(jobs, &claim, (struct history){0});
    announce(job, "");
    recall(job);
    return job;
}

bool jobs_resume(struct jobs *jobs, const struct job_record *record)
{
    json_object *document = json_parse_stored(record->claim, json_type_object);
    struct claim claim;
    bool readable = claim_read(&claim, document, &jobs->documents);

    json_object_put(document);
    if (!readable)
        return false;
    if (jobs_find(jobs, claim.job_id)) {
        claim_clear(&claim);
        return true;
    }

    struct job *job = job_new(jobs, &claim, history_read(record->history));
    job->persistence.recalled = job->persistence.taken = true;
    job->persistence.epoch = record->epoch;
    job->crashes = record->crashes;
    job->attached = record->attached;
    take_up_work(job, record);
    announce(job, "resumed on its lease: ");
    return true;
}

void jobs_write_back(struct jobs *jobs)
{
    struct job *job, *next;

    /* An ended job goes first, since the Server may have delivered the same id again. */
    DL_FOREACH (jobs->ended, job)
        persist_save(job, NULL);
    HASH_ITER (hh, jobs->held, job, next) {
        persist_save(job, NULL);
        recall(job);
    }
}

void jobs_go_on_unsaved(struct jobs *jobs)
{
    struct job *job, *next;

    DL_FOREACH (jobs->ended, job)
        job->persistence.intact = false;
    HASH_ITER (hh, jobs->held, job, next) {
        job->persistence.intact = false;
        timer_set(job->settled, 0);
    }
}
