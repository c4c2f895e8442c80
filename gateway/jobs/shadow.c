/* A copy is made only once the job has its result, so it delays nothing and needs no lease. It is
 * evaluated like a job, on its shadow alone, and Redis is told whether the two results agree.
 *
 * When something goes wrong, the copy counts as skipped, and is not made again:
 * - if the shadow is down or drained, or has too many copies already;
 * - if the shadow gives no verdict.
 * A copy that is under way when the gateway stops is not counted at all. */
#include "gateway/jobs/shadow.h"

#include <math.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "gateway/redis/comparisons.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

#define ID_PREFIX "shadow-"
#define COPIES_PER_SLOT 4 /* under way or waiting, so that a short burst is not skipped */
#define SHARE_TOLERANCE 0.0001

struct shadow_copy {
    struct jobs *jobs;
    char *id;
    char *shadow;
    struct claim claim;
    char *folder;
    char *source_path;
    struct cached_package *package;
    struct evaluation_request request;
    struct call *evaluation;

    char *backend; /* these are of the result that was reported */
    struct result result;
    struct shadow_copy *prev, *next;
};

bool shadows_is_copy(const char *job_id)
{
    return strncmp(job_id, ID_PREFIX, strlen(ID_PREFIX)) == 0;
}

static void copy_free(struct shadow_copy *copy)
{
    DL_DELETE(copy->jobs->copies, copy);
    call_cancel(&copy->evaluation);
    package_cache_release(copy->package);
    if (copy->folder)
        worker_remove_tree(copy->jobs->loop, copy->folder);
    claim_clear(&copy->claim);
    result_clear(&copy->result);
    free(copy->id);
    free(copy->shadow);
    free(copy->folder);
    free(copy->source_path);
    free(copy->backend);
    free(copy);
}

static void skip(struct jobs *jobs, const char *job_id, const char *shadow, const char *why)
{
    log_debug("job %s is not compared with the shadow %s: %s", job_id, shadow, why);
    comparisons_add(jobs->redis, COMPARISON_SKIPPED, NULL);
}

static void skip_copy(struct shadow_copy *copy, const char *why)
{
    skip(copy->jobs, copy->claim.job_id, copy->shadow, why);
    copy_free(copy);
}

/* Two judges may count points on different scales. */
static double share_of(const struct result *result)
{
    return result->max_score > 0 ? result->score / result->max_score : 0;
}

static void on_copy_evaluated(void *context, struct result *result, json_object *facts)
{
    struct shadow_copy *copy = context;
    const struct result *reported = &copy->result;

    (void)facts;
    copy->evaluation = NULL;
    if (!result->verdict) {
        skip_copy(copy, result->failure_reason);
        return;
    }
    bool agrees = text_equal(result->verdict, reported->verdict) &&
                  fabs(share_of(result) - share_of(reported)) < SHARE_TOLERANCE;

    comparisons_add(copy->jobs->redis, agrees ? COMPARISON_SAME : COMPARISON_DIFFERENT,
                    &(struct difference){copy->claim.submission_id, copy->backend, reported,
                                         copy->shadow, result});
    copy_free(copy);
}

static void on_copy_damaged(void *context, const char *damage)
{
    struct shadow_copy *copy = context;

    copy->evaluation = NULL;
    skip_copy(copy, damage);
}

static void on_copy_started(void *context, const char *backend)
{
    log_debug("%s is judged on %s", ((struct shadow_copy *)context)->id, backend);
}

static void on_copy_set_back(void *context, const char *backend, const char *note)
{
    (void)backend;
    log_debug("%s: %s", ((struct shadow_copy *)context)->id, note);
}

static bool take_files(struct shadow_copy *copy, const struct job *job, struct error *error)
{
    copy->package = package_cache_hold(job->package);
    copy->folder = file_make_work_folder(job->jobs->work_folder, "shadow", error);
    if (!copy->folder)
        return false;
    copy->source_path = xasprintf("%s%s", copy->folder, strrchr(job->source_path, '/'));
    return file_link(job->source_path, copy->source_path) ||
           error_errno(error, "cannot copy %s", job->source_path);
}

static void take_claim(struct shadow_copy *copy, const struct job *job)
{
    char *text = claim_write(&job->claim);
    json_object *document = json_parse_stored(text, json_type_object);

    claim_read(&copy->claim, document, &job->jobs->documents);
    json_object_put(document);
    free(text);
}

static void start_copy(const struct job *job, const struct result *result, const char *shadow)
{
    struct jobs *jobs = job->jobs;
    struct shadow_copy *copy = xcalloc(1, sizeof *copy);
    struct error error;

    *copy = (struct shadow_copy){.jobs = jobs,
                                 .id = xasprintf(ID_PREFIX "%s", job->id),
                                 .shadow = xstrdup(shadow),
                                 .backend = xstrdup(job->evaluated_on),
                                 .result = {.verdict = xstrdup(result->verdict),
                                            .score = result->score,
                                            .max_score = result->max_score}};
    DL_APPEND(jobs->copies, copy);
    take_claim(copy, job);
    if (!take_files(copy, job, &error)) {
        skip_copy(copy, error.text);
        return;
    }
    copy->request = (struct evaluation_request){
        .loop = jobs->loop,
        .pool = jobs->pool,
        .submission = job_submission(&copy->claim, copy->source_path, copy->package),
        .folder = copy->folder,
        .builds_folder = cached_package_folders(copy->package).builds,
        .may_stop_early = true,
        .shadow = copy->shadow,
        .started = on_copy_started,
        .set_back = on_copy_set_back,
        .damaged = on_copy_damaged,
        .source_stamp = job->source_stamp,
        .done = on_copy_evaluated,
        .context = copy,
    };
    copy->request.submission.job_id = copy->id;
    copy->evaluation = evaluate(&copy->request);
}

static bool has_room(const struct jobs *jobs, const struct backend *shadow)
{
    const struct shadow_copy *copy;
    int64_t count = 0;

    if (backend_is_absent(shadow) || backend_status(shadow)->state == HEALTH_DOWN)
        return false;
    DL_FOREACH (jobs->copies, copy)
        count += text_equal(copy->shadow, backend_config(shadow)->name);
    return count < COPIES_PER_SLOT * backend_config(shadow)->slots;
}

void shadows_copy_job(const struct job *job, const struct result *result)
{
    size_t count;
    const struct backend *const *backends = pool_backends(job->jobs->pool, &count);

    for (size_t i = 0; i < count; i++) {
        const struct backend_config *config = backend_config(backends[i]);

        if (!config->shadow || !evaluate_suits_shadow(&job->evaluation.submission, backends[i]))
            continue;
        if (has_room(job->jobs, backends[i]))
            start_copy(job, result, config->name);
        else
            skip(job->jobs, job->id, config->name, "it is down, drained or full");
    }
}

void shadows_clear(struct jobs *jobs)
{
    struct shadow_copy *copy, *next;

    DL_FOREACH_SAFE (jobs->copies, copy, next)
        copy_free(copy);
}
