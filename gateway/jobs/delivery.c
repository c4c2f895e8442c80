/* The log and the details are uploaded and attached side by side. Redis is told that they are, and
 * then the report is sent, which ends the lease.
 *
 * When something goes wrong:
 * - A call that the Server does not answer is repeated, for as long as the lease lasts.
 * - An attachment that it keeps refusing is left out, so that the verdict still arrives.
 * - A report that it refuses, or a lease that has ended, is the job's to deal with. */
#include "gateway/jobs/delivery.h"

#include "protocol/base/retry.h"
#include "protocol/base/text.h"
#include "protocol/runner/files.h"

#define UNPROCESSABLE 422
#define TOO_LARGE 413

static const struct attachment roles[STAGED_FILE_COUNT] = {
    [STAGED_LOG] = {"log", "log.txt", "text/plain", NULL},
    [STAGED_DETAILS] = {"details", "details.txt", "application/json", NULL},
    [STAGED_GATEWAY_LOG] = {"gateway-log", "gateway-log.txt", "text/plain", NULL},
};

struct delivered_file {
    struct delivery *delivery;
    struct attachment attachment;
    struct retry retry;
    struct failing_call failing;
};

struct delivery {
    struct call call;
    struct job *job;
    struct lease lease;
    struct delivered_file uploads[STAGED_FILE_COUNT];
    struct retry reporting;
    struct failing_call failing_report;
    bool complained;
    delivery_done_fn *done;
};

static void delivery_free(struct call *call)
{
    struct delivery *delivery = (struct delivery *)call;

    for (size_t i = 0; i < STAGED_FILE_COUNT; i++)
        retry_destroy(&delivery->uploads[i].retry);
    retry_destroy(&delivery->reporting);
    free(delivery);
}

static void end_delivery(struct delivery *delivery, enum delivery_end end,
                         const struct reply *reply)
{
    struct job *job = delivery->job;
    delivery_done_fn *done = delivery->done;

    delivery_free(&delivery->call);
    done(job, end, reply->why.text);
}

static void try_later(struct delivery *delivery, struct retry *retry, const struct reply *reply)
{
    if (!delivery->complained)
        log_warning("job %s cannot be delivered yet, and keeps trying: %s", delivery->job->id,
                    reply->why.text);
    delivery->complained = true;
    retry_later(retry, reply->retry_after_ms);
}

/* A refusal that may be a passing one, such as a conflict, is believed only once it has lasted. */
static bool is_final(struct delivery *delivery, struct failing_call *failing,
                     const struct reply *reply)
{
    const struct jobs *jobs = delivery->job->jobs;

    return (reply->code && reply->status == TOO_LARGE) ||
           failing_call_is_hopeless(failing, jobs->session, reply, jobs->config->jobs.patience_ms);
}

/* A Runner that waits can claim the job before the Server has written its answer. */
static bool is_requeued(const struct reply *reply)
{
    const char *state = json_member_string(reply->body, "state");

    return text_equal(state, "queued") || text_equal(state, "running");
}

static void on_reported(void *context, const struct reply *reply)
{
    struct delivery *delivery = context;

    delivery->reporting.call = NULL;
    if (reply->kind == REPLY_OK)
        end_delivery(delivery, is_requeued(reply) ? DELIVERY_REQUEUED : DELIVERY_TAKEN, reply);
    else if (reply->kind == REPLY_LEASE_LOST)
        end_delivery(delivery, DELIVERY_LEASE_LOST, reply);
    else if (reply->kind == REPLY_REFUSED && (reply->status == UNPROCESSABLE ||
                                              is_final(delivery, &delivery->failing_report, reply)))
        end_delivery(delivery, DELIVERY_REFUSED, reply);
    else
        try_later(delivery, &delivery->reporting, reply);
}

static void send_report(void *context)
{
    struct delivery *delivery = context;
    struct job *job = delivery->job;

    delivery->reporting.call = runner_report(job->jobs->session, delivery->lease,
                                             job->staged.report, on_reported, delivery);
}

static void report_if_attached(struct delivery *delivery)
{
    struct job *job = delivery->job;

    for (size_t i = 0; i < STAGED_FILE_COUNT; i++)
        if (retry_is_active(&delivery->uploads[i].retry))
            return;
    /* After a crash, a second report is answered in kind; a second attach would look like a lost
     * lease. */
    if (!job->attached) {
        job->attached = true;
        persist_save(job, NULL);
    }
    retry_start(&delivery->reporting);
}

static void on_attached(void *context, const struct reply *reply)
{
    struct delivered_file *upload = context;
    struct delivery *delivery = upload->delivery;

    upload->retry.call = NULL;
    if (reply->kind == REPLY_OK) {
        report_if_attached(delivery);
    } else if (reply->kind == REPLY_LEASE_LOST) {
        end_delivery(delivery, DELIVERY_LEASE_LOST, reply);
    } else if (is_final(delivery, &upload->failing, reply)) {
        /* It must not hold the verdict back for ever. */
        log_error("job %s is reported without its %s, which is not accepted: %s", delivery->job->id,
                  upload->attachment.name, reply->why.text);
        report_if_attached(delivery);
    } else {
        try_later(delivery, &upload->retry, reply);
    }
}

static void attach(void *context)
{
    struct delivered_file *upload = context;
    struct delivery *delivery = upload->delivery;

    upload->retry.call = attachment_send(delivery->job->jobs->session, &delivery->lease,
                                         &upload->attachment, on_attached, upload);
}

struct call *delivery_start(struct job *job, delivery_done_fn *done)
{
    struct delivery *delivery = xcalloc(1, sizeof *delivery);

    *delivery = (struct delivery){
        .call = {delivery_free}, .job = job, .lease = job_lease(job), .done = done};
    retry_init(&delivery->reporting, job->jobs->loop, send_report, delivery);
    for (size_t i = 0; i < STAGED_FILE_COUNT; i++) {
        struct delivered_file *upload = &delivery->uploads[i];

        upload->delivery = delivery;
        upload->attachment = roles[i];
        upload->attachment.text = job->staged.files[i];
        retry_init(&upload->retry, job->jobs->loop, attach, upload);
        if (job->staged.files[i] && !job->attached)
            retry_start(&upload->retry);
    }
    report_if_attached(delivery);
    return &delivery->call;
}
