/* The source is downloaded into a new folder of the job's, while the cache gets the package.
 *
 * When something goes wrong:
 * - A file that the Server hides may mean that the lease has run out, so that is renewed first.
 * - A file that is refused, or arrives damaged three times, fails the job.
 * - Anything else is tried again. A job that is slow or stuck makes room for another claim. */
#include "gateway/jobs/fetch.h"

#include "protocol/base/retry.h"
#include "protocol/base/scratch.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

#define MAX_DAMAGED 3 /* downloads of one file, before its checksum is believed to be wrong */
#define MAX_NAME_LENGTH 128

/* A package is large, and many jobs wait for the same one. A slow source shows a slow Server, and
 * more claims would not help that, so it gets longer. */
#define SLOW_PACKAGE_MS 500
#define SLOW_SOURCE_MS (10 * SECOND_MS)

struct fetched_file {
    struct fetch *fetch;
    const char *name;
    struct retry retry;
    struct failing_call failing;
    bool complained;
    bool renewed; /* since the Server last hid the file */
    int damaged;
};

struct fetch {
    struct call call;
    struct job *job;
    struct fetched_file source;
    struct fetched_file package;
    struct timer *slow;
    int64_t *parked_in;
    fetch_done_fn *done;
};

static void unpark(struct fetch *fetch)
{
    struct jobs *jobs = fetch->job->jobs;

    if (fetch->parked_in)
        (*fetch->parked_in)--;
    fetch->parked_in = NULL;
    jobs->changed(jobs->context);
}

/* A job whose own file is in trouble must not use up the room for other jobs. `count` is the one
 * in `struct jobs` that it belongs to from now on. */
static void park(struct fetch *fetch, int64_t *count)
{
    unpark(fetch);
    fetch->parked_in = count;
    (*count)++;
}

static void on_fetch_slow(void *context)
{
    struct fetch *fetch = context;

    if (!fetch->parked_in)
        park(fetch, &fetch->job->jobs->slow_fetches);
}

static void fetch_free(struct call *call)
{
    struct fetch *fetch = (struct fetch *)call;

    unpark(fetch);
    timer_free(fetch->slow);
    retry_destroy(&fetch->source.retry);
    retry_destroy(&fetch->package.retry);
    free(fetch);
}

static void end_fetch(struct fetch *fetch, enum fetch_end end, const char *why)
{
    struct job *job = fetch->job;
    fetch_done_fn *done = fetch->done;

    fetch_free(&fetch->call);
    done(job, end, why);
}

static void fail(struct fetched_file *file, const char *verdict, const struct reply *reply)
{
    struct error why;

    error_set(&why, "the %s %s: %s", file->name, verdict, reply->why.text);
    end_fetch(file->fetch, FETCH_FAILED, why.text);
}

static void try_later(struct fetched_file *file, const struct reply *reply)
{
    if (!file->complained)
        log_warning("job %s cannot fetch its %s yet, and keeps trying: %s", file->fetch->job->id,
                    file->name, reply->why.text);
    file->complained = true;
    retry_later(&file->retry, reply->retry_after_ms);
}

static void on_lease_renewed(void *context, const struct reply *reply)
{
    struct fetched_file *file = context;

    file->retry.call = NULL;
    file->renewed = reply->kind == REPLY_OK;
    if (reply->kind == REPLY_LEASE_LOST)
        end_fetch(file->fetch, FETCH_LEASE_LOST, reply->why.text);
    else if (file->renewed)
        retry_start(&file->retry);
    else
        try_later(file, reply);
}

static void on_file_fetched(void *context, const struct reply *reply)
{
    struct fetched_file *file = context;
    struct fetch *fetch = file->fetch;
    struct jobs *jobs = fetch->job->jobs;
    bool hidden = reply->kind == REPLY_MISSING || reply->kind == REPLY_LEASE_LOST;
    bool was_renewed = file->renewed;

    file->retry.call = NULL;
    file->renewed = false;
    if (reply->kind == REPLY_OK) {
        if (!retry_is_active(&fetch->source.retry) && !retry_is_active(&fetch->package.retry))
            end_fetch(fetch, FETCH_DONE, NULL);
    } else if (hidden && !was_renewed) {
        /* A lease that has run out hides the files, and can often still be renewed. */
        file->retry.call = runner_renew(jobs->session, job_lease(fetch->job),
                                        jobs->config->server.lease_ms, on_lease_renewed, file);
    } else if (hidden) {
        fail(file, "is not on the Server", reply);
    } else if (reply->kind == REPLY_REFUSED) {
        fail(file, "is refused", reply);
    } else if (reply->kind == REPLY_DAMAGED && ++file->damaged == MAX_DAMAGED) {
        fail(file, reply->is_too_large ? "is refused" : "arrives damaged", reply);
    } else if (failing_call_is_hopeless(&file->failing, jobs->session, reply,
                                        jobs->config->jobs.patience_ms)) {
        fail(file, "cannot be fetched", reply);
    } else {
        if (reply->is_local)
            park(fetch, &jobs->slow_fetches);
        else if (fetch->source.failing.since || fetch->package.failing.since)
            park(fetch, &jobs->failing_fetches);
        try_later(file, reply);
    }
}

const char *fetch_safe_name(const char *file_name)
{
    bool harmless = text_is_made_of(file_name, TEXT_ALPHANUMERIC "._-+", MAX_NAME_LENGTH) &&
                    *file_name != '.' && *file_name != '-';

    return harmless ? file_name : "source";
}

static void on_source_fetched(void *context, const struct reply *reply)
{
    struct fetched_file *file = context;
    struct job *job = file->fetch->job;

    job->source_stamp = file_stamp_take(job->source_path);
    on_file_fetched(file, reply);
}

static void fetch_source(void *context)
{
    struct fetched_file *file = context;
    struct job *job = file->fetch->job;

    if (job->folder)
        worker_remove_tree(job->jobs->loop, job->folder);
    free(job->folder);
    job->folder = scratch_new_folder(job->jobs->work_folder, "job");
    free(job->source_path);
    job->source_path = xasprintf("%s/%s", job->folder, fetch_safe_name(job->claim.file_name));
    file->retry.call = download_file(job->jobs->session, &job->claim.source, job->source_path,
                                     on_source_fetched, file);
}

static void on_package_fetched(void *context, struct cached_package *package,
                               const struct reply *reply)
{
    struct fetched_file *file = context;

    file->fetch->job->package = package;
    timer_set(file->fetch->slow, SLOW_SOURCE_MS);
    on_file_fetched(file, reply);
}

static void fetch_package(void *context)
{
    struct fetched_file *file = context;
    struct job *job = file->fetch->job;

    file->retry.call =
        package_cache_acquire(job->jobs->cache, &job->claim.package, on_package_fetched, file);
    timer_set(file->fetch->slow,
              MAX(SLOW_PACKAGE_MS - package_cache_waited_ms(file->retry.call), 0));
}

struct call *fetch_start(struct job *job, fetch_done_fn *done)
{
    struct fetch *fetch = xcalloc(1, sizeof *fetch);

    *fetch = (struct fetch){.call = {fetch_free},
                            .job = job,
                            .source = {.fetch = fetch, .name = "source"},
                            .package = {.fetch = fetch, .name = "package"},
                            .slow = timer_new(job->jobs->loop, on_fetch_slow, fetch),
                            .done = done};
    timer_set(fetch->slow, SLOW_SOURCE_MS);
    retry_init(&fetch->source.retry, job->jobs->loop, fetch_source, &fetch->source);
    retry_init(&fetch->package.retry, job->jobs->loop, fetch_package, &fetch->package);
    retry_start(&fetch->source.retry);
    if (job->claim.package.id)
        retry_start(&fetch->package.retry);
    return &fetch->call;
}
