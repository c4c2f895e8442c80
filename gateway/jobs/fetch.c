#include "gateway/jobs/fetch.h"

#include <unistd.h>

#include "gateway/jobs/snag.h"
#include "protocol/base/retry.h"
#include "protocol/base/text.h"

#define MAX_DAMAGED 3 /* downloads of one file, before its checksum is believed to be wrong */
#define MAX_NAME_LENGTH 128

struct item {
    struct fetch *fetch;
    const char *name;
    struct retry retry;
    struct snag snag;
    bool complained;
    bool renewed; /* since the Server last hid the file */
    int damaged;
};

struct fetch {
    struct call call;
    struct job *job;
    struct item source;
    struct item package;
    bool parked;
    fetch_done_fn *done;
};

/* A job whose own file is in trouble must not use up the room for other jobs. */
static void set_parked(struct fetch *fetch, bool parked)
{
    struct jobs *jobs = fetch->job->jobs;

    jobs->snagged += parked - fetch->parked;
    fetch->parked = parked;
    jobs->changed(jobs->context);
}

static void fetch_free(struct call *call)
{
    struct fetch *fetch = (struct fetch *)call;

    set_parked(fetch, false);
    retry_destroy(&fetch->source.retry);
    retry_destroy(&fetch->package.retry);
    free(fetch);
}

static void finish(struct fetch *fetch, enum fetch_end end, const char *why)
{
    struct job *job = fetch->job;
    fetch_done_fn *done = fetch->done;

    fetch_free(&fetch->call);
    done(job, end, why);
}

static void fail(struct item *item, const char *verdict, const struct reply *reply)
{
    struct error why;

    error_set(&why, "the %s %s: %s", item->name, verdict, reply->why.text);
    finish(item->fetch, FETCH_FAILED, why.text);
}

static void try_later(struct item *item, const struct reply *reply)
{
    if (!item->complained)
        log_warning("job %s cannot fetch its %s yet, and keeps trying: %s", item->fetch->job->id,
                    item->name, reply->why.text);
    item->complained = true;
    retry_later(&item->retry, reply->retry_after_ms);
}

static void on_renewed(void *context, const struct reply *reply)
{
    struct item *item = context;

    item->retry.call = NULL;
    item->renewed = reply->kind == REPLY_OK;
    if (reply->kind == REPLY_LEASE_LOST)
        finish(item->fetch, FETCH_LEASE_LOST, reply->why.text);
    else if (item->renewed)
        retry_start(&item->retry);
    else
        try_later(item, reply);
}

static void on_fetched(void *context, const struct reply *reply)
{
    struct item *item = context;
    struct fetch *fetch = item->fetch;
    struct jobs *jobs = fetch->job->jobs;
    bool hidden = reply->kind == REPLY_MISSING || reply->kind == REPLY_LEASE_LOST;
    bool was_renewed = item->renewed;

    item->retry.call = NULL;
    item->renewed = false;
    if (reply->kind == REPLY_OK) {
        if (!retry_is_active(&fetch->source.retry) && !retry_is_active(&fetch->package.retry))
            finish(fetch, FETCH_DONE, NULL);
    } else if (hidden && !was_renewed) {
        /* A lease that has run out hides the files, and can often still be renewed. */
        item->retry.call = runner_renew(jobs->session, job_lease(fetch->job),
                                        jobs->config->server.lease_ms, on_renewed, item);
    } else if (hidden) {
        fail(item, "is not on the Server", reply);
    } else if (reply->kind == REPLY_REFUSED) {
        fail(item, "is refused", reply);
    } else if (reply->kind == REPLY_DAMAGED && ++item->damaged == MAX_DAMAGED) {
        fail(item, "arrives damaged", reply);
    } else if (snag_is_hopeless(&item->snag, jobs->session, reply,
                                jobs->config->jobs.patience_ms)) {
        fail(item, "cannot be fetched", reply);
    } else {
        /* With a full disk, more jobs would only get stuck as well. */
        set_parked(fetch,
                   !reply->is_local && (fetch->source.snag.since || fetch->package.snag.since));
        try_later(item, reply);
    }
}

const char *fetch_safe_name(const char *file_name)
{
    bool harmless = text_is_made_of(file_name, TEXT_ALPHANUMERIC "._-+", MAX_NAME_LENGTH) &&
                    *file_name != '.' && *file_name != '-';

    return harmless ? file_name : "source";
}

static void fetch_source(void *context)
{
    struct item *item = context;
    struct job *job = item->fetch->job;
    struct reply trouble = {.kind = REPLY_UNAVAILABLE, .is_local = true};

    if (job->folder && access(job->folder, F_OK) != 0)
        text_replace(&job->folder, NULL);
    if (!job->folder)
        job->folder = file_make_work_folder(job->jobs->work_folder, "job", &trouble.why);
    if (!job->folder) {
        on_fetched(item, &trouble);
        return;
    }
    free(job->source_path);
    job->source_path = xasprintf("%s/%s", job->folder, fetch_safe_name(job->claim.file_name));
    item->retry.call =
        download_file(job->jobs->session, &job->claim.source, job->source_path, on_fetched, item);
}

static void on_package(void *context, struct cached_package *package, const struct reply *reply)
{
    struct item *item = context;

    item->fetch->job->package = package;
    on_fetched(item, reply);
}

static void fetch_package(void *context)
{
    struct item *item = context;
    struct job *job = item->fetch->job;

    item->retry.call = cache_acquire(job->jobs->cache, &job->claim.package, on_package, item);
}

struct call *fetch_start(struct job *job, fetch_done_fn *done)
{
    struct fetch *fetch = xcalloc(1, sizeof *fetch);

    *fetch = (struct fetch){.call = {fetch_free},
                            .job = job,
                            .source = {.fetch = fetch, .name = "source"},
                            .package = {.fetch = fetch, .name = "package"},
                            .done = done};
    retry_init(&fetch->source.retry, job->jobs->loop, fetch_source, &fetch->source);
    retry_init(&fetch->package.retry, job->jobs->loop, fetch_package, &fetch->package);
    retry_start(&fetch->source.retry);
    if (job->claim.package.id)
        retry_start(&fetch->package.retry);
    return &fetch->call;
}
