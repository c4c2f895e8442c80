#include "gateway/jobs/judging.h"

#include <unistd.h>

#include "gateway/jobs/keeping.h"
#include "gateway/jobs/staging.h"
#include "protocol/base/text.h"

#define MAX_FRESH_STARTS 3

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

void judging_note_safe(struct job *job)
{
    if (!job->ticket_wait)
        return;
    struct ticket_wait wait = *job->ticket_wait;
    ticket_wait_free(&job->ticket_wait->call);
    wait.done(wait.context);
}

static struct call *keep_ticket(void *store_context, const char *record, ticket_kept_fn *done,
                                void *context)
{
    struct job *job = store_context;

    text_replace(&job->ticket, record);
    job->keeping.changed_parts |= PART_TICKET;
    keeping_save(job, NULL);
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

static void on_started(void *context, const char *backend)
{
    struct job *job = context;
    struct error note;

    error_set(&note, "on %s", backend);
    job_move(job, (struct job_move){.to = JOB_JUDGING, .note = note.text, .backend = backend});
    if (!job->progress)
        job->progress = runner_progress(job->jobs->session, job_lease(job), on_progress_sent, job);
}

/* A grader may do as it likes with the source, which is missed only if the job has gone wrong. */
static bool are_files_intact(const struct job *job, bool has_gone_wrong, struct error *damage)
{
    if (has_gone_wrong && access(job->source_path, F_OK) != 0)
        return error_errno(damage, "%s", job->source_path);
    return cached_package_is_intact(job->package, damage);
}

static void start_afresh(struct job *job, struct error *damage)
{
    if (job->fresh_starts++ == MAX_FRESH_STARTS) {
        error_prefix(damage, "its files are damaged each time that it is judged");
        staging_fail(job, damage->text);
        return;
    }
    job_stop_work(job);
    error_prefix(damage, "it starts again, since its files are damaged");
    job_move(job, (struct job_move){.to = JOB_CLAIMED, .note = damage->text, .is_trouble = true});
    timer_set(job->settled, 0);
}

void judging_review_setback(struct job *job)
{
    struct error damage;

    job->is_set_back = false;
    if (!are_files_intact(job, true, &damage))
        start_afresh(job, &damage);
}

static void on_set_back(void *context, const char *backend, const char *note)
{
    struct job *job = context;

    job->is_set_back = true;
    job_move(job, (struct job_move){
                      .to = JOB_WAITING, .note = note, .backend = backend, .is_trouble = true});
}

static void on_awaits_checker(void *job)
{
    job_move(job, (struct job_move){.to = JOB_WAITING, .note = "for a slot for the checker"});
}

static void on_evaluated(void *context, struct result *result, json_object *facts)
{
    struct job *job = context;
    struct error damage;

    job->step = NULL;
    if (are_files_intact(job, result->failure_reason != NULL, &damage))
        staging_stage(job, result, facts);
    else
        start_afresh(job, &damage);
}

void judging_start(struct job *job)
{
    const struct claim *claim = &job->claim;
    struct package_folders folders = cached_package_folders(job->package);

    job_move(job, (struct job_move){.to = JOB_WAITING, .note = "for a slot"});
    job->evaluation = (struct evaluation_request){
        .loop = job->jobs->loop,
        .pool = job->jobs->pool,
        .submission = {.job_id = job->id,
                       .submission_id = claim->submission_id,
                       .problem_type = claim->problem_type,
                       .language = claim->language,
                       .source_path = job->source_path,
                       .file_name = claim->file_name,
                       .package_folder = folders.files,
                       .props = claim->props,
                       .problem_version_props = claim->problem_version_props,
                       .config = claim->config},
        .folder = job->folder,
        .builds_folder = folders.builds,
        .tickets = {.kept = job->ticket, .keep = keep_ticket, .context = job},
        .started = on_started,
        .set_back = on_set_back,
        .awaits_checker = on_awaits_checker,
        .done = on_evaluated,
        .context = job,
    };
    job->step = evaluate(&job->evaluation);
}
