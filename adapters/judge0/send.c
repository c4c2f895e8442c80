/* A submission is written, posted, polled until it has ended, downloaded, read and deleted.
 *
 * Once Judge0 has it, a busy answer only delays the next poll. A status that lasts too long fails
 * the call. A submission that cannot be deleted now is deleted along with a later one. */
#include "adapters/judge0/send.h"

#include <string.h>
#include <sys/param.h>

#include "adapters/judge0/api.h"
#include "adapters/judge0/submission.h"
#include "adapters/shared/judge_call.h"
#include "adapters/shared/stream.h"
#include "protocol/base/http.h"
#include "protocol/base/json.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"
#include "protocol/base/timer.h"

#define FIRST_PAUSE_MS 20
#define TOKEN_BYTES 64
#define MAX_LEFTOVERS 256

struct judge0_sending {
    struct judge_call base;
    struct judge0 *judge0;
    struct judge0_submission *submission;

    char *token;      /* while Judge0 has something of ours to delete */
    bool is_leftover; /* the token is an earlier submission's */
    int64_t status;
    int64_t status_since;
    struct timer *pause;
    FILE *answer; /* while the result is coming */
};

/* Judge0 can neither cancel nor delete what has not ended, so a later submission sees to it. */
static void leave_token(struct judge0_sending *sending)
{
    struct judge0 *judge0 = sending->judge0;

    if (sending->token && judge0->capabilities.deletes && judge0->leftovers.count < MAX_LEFTOVERS)
        string_list_add(&judge0->leftovers, sending->token);
    free(sending->token);
}

static char *take_oldest(struct string_list *list)
{
    char *oldest = list->items[0];

    memmove(list->items, list->items + 1, list->count-- * sizeof *list->items);
    return oldest;
}

static void sending_clear(void *context)
{
    struct judge0_sending *sending = context;

    if (sending->answer)
        fclose(sending->answer);
    leave_token(sending);
    timer_free(sending->pause);
    judge0_submission_release(sending->submission);
}

static void start_work(struct judge0_sending *sending, const struct work_type *type,
                       work_done_fn *done)
{
    sending->base.step = worker_run(sending->judge0->setup->loop, type,
                                    judge0_submission_hold(sending->submission), done, sending);
}

static void end_as_read(struct judge0_sending *sending)
{
    const struct judge0_submission *submission = sending->submission;

    judge_call_end(&sending->base, submission->ok ? OUTCOME_DONE : OUTCOME_FAILED,
                   submission->error.text);
}

static void on_deleted(void *context, const struct http_answer *answer);

static void delete_token(struct judge0_sending *sending)
{
    char *path = xasprintf("/submissions/%s?fields=token", sending->token);

    sending->base.step = judge0_delete(sending->judge0, path, on_deleted, sending);
    free(path);
}

/* The result stands whatever comes of this. A token that is kept is tried again later. */
static void on_deleted(void *context, const struct http_answer *answer)
{
    struct judge0_sending *sending = context;
    struct judge0 *judge0 = sending->judge0;
    struct error error;

    sending->base.step = NULL;
    if (answer->status == 403) {
        judge0_refusal(sending->judge0, answer, &error);
        log_warning("backend %s keeps its submissions: %s", judge0->setup->name, error.text);
        judge0->capabilities.deletes = false;
    } else if (answer->status == 200 || answer->status == 404) {
        text_replace(&sending->token, NULL);
    }
    if (sending->token || sending->is_leftover || judge0->leftovers.count == 0) {
        end_as_read(sending);
        return;
    }
    sending->token = take_oldest(&judge0->leftovers);
    sending->is_leftover = true;
    delete_token(sending);
}

static void on_answer_read(void *context, void *payload)
{
    struct judge0_sending *sending = context;

    (void)payload;
    sending->base.step = NULL;
    if (sending->judge0->capabilities.deletes)
        delete_token(sending);
    else
        end_as_read(sending);
}

/* A worker that dies, or a lost queue, leaves a status as it is for good. */
static int64_t patience_ms(const struct judge0_sending *sending)
{
    const struct judge0 *judge0 = sending->judge0;
    int64_t work_ms =
        judge0->capabilities.most.wall_ms + sending->submission->request.limits.wall_ms;

    return judge0->options->max_wait_ms + (sending->status == JUDGE0_PROCESSING ? work_ms : 0);
}

/* Plans the next poll, unless the status has lasted too long. */
static bool wait_again(struct judge0_sending *sending, int64_t status)
{
    if (status > sending->status) {
        sending->status = status;
        sending->status_since = clock_steady_ms();
    }

    int64_t waited_ms = clock_steady_ms() - sending->status_since;
    if (waited_ms > patience_ms(sending))
        return false;
    timer_set(sending->pause,
              MIN(FIRST_PAUSE_MS + waited_ms / 4, sending->judge0->options->poll_interval_ms));
    return true;
}

static void wait_in(struct judge0_sending *sending, int64_t status)
{
    struct error error;

    if (wait_again(sending, status))
        return;
    error_set(&error, "a submission has been %s for %s; check Judge0's workers",
              sending->status == JUDGE0_QUEUED ? "in the queue" : "processing",
              clock_format_duration(patience_ms(sending)).text);
    judge_call_end(&sending->base, OUTCOME_FAILED, error.text);
}

/* Judge0 has the submission, so being busy is a reason to ask again and not to send another. */
static void take_refusal(struct judge0_sending *sending, enum outcome outcome, const char *why)
{
    if (outcome != OUTCOME_BUSY)
        judge_call_end(&sending->base, outcome, why);
    else if (!wait_again(sending, JUDGE0_PROCESSING))
        judge_call_end(&sending->base, OUTCOME_FAILED, why);
}

static void on_downloaded(void *context, const struct http_answer *answer)
{
    struct judge0_sending *sending = context;
    struct error error;
    bool is_saved = stream_close(sending->answer, true, &error);

    sending->base.step = NULL;
    sending->answer = NULL;
    if (!is_saved)
        judge_call_end(&sending->base, OUTCOME_FAILED, error.text);
    else if (http_answered(answer, 200))
        start_work(sending, &judge0_answer_read, on_answer_read);
    else
        take_refusal(sending, judge0_refusal(sending->judge0, answer, &error), error.text);
}

/* Judge0 caches the answer about a single submission for a second, but not that about a batch. */
static void ask_for(struct judge0_sending *sending, const char *fields, struct http_request request,
                    http_done_fn *done)
{
    bool batch = sending->judge0->capabilities.has_batches;
    char *path = xasprintf("/submissions/%s%s%cbase64_encoded=true&fields=%s",
                           batch ? "batch?tokens=" : "", sending->token, batch ? '&' : '?', fields);

    sending->base.step = endpoint_send(&sending->judge0->endpoint, path, request, done, sending);
    free(path);
}

static void download(struct judge0_sending *sending)
{
    /* Three files, and base64 in lines makes each less than half as long again. */
    int64_t most_bytes = 5 * sending->judge0->capabilities.most.file_kib * KIB;
    struct http_request request = {.sink = stream_to_file,
                                   .max_answer_bytes = most_bytes + JUDGE0_SMALL_ANSWER_BYTES};
    struct error error;

    request.sink_context = sending->answer =
        stream_open(sending->submission->answer_path, "we", &error);
    if (sending->answer)
        ask_for(sending, JUDGE0_REPORT_FIELDS, request, on_downloaded);
    else
        judge_call_end(&sending->base, OUTCOME_FAILED, error.text);
}

static void on_polled(void *context, const struct http_answer *answer)
{
    struct judge0_sending *sending = context;
    json_object *document;
    struct error error;
    int64_t status;
    enum outcome outcome = judge0_read(sending->judge0, answer, &document, &error);
    bool known = json_member_int(judge0_submission_in(document), "status_id", &status);

    sending->base.step = NULL;
    json_object_put(document);
    if (outcome != OUTCOME_DONE)
        take_refusal(sending, outcome, error.text);
    else if (!known)
        judge_call_end(&sending->base, OUTCOME_FAILED, "Judge0 has lost a submission that it took");
    else if (status == JUDGE0_QUEUED || status == JUDGE0_PROCESSING)
        wait_in(sending, status);
    else
        download(sending);
}

static void on_posted(void *context, const struct http_answer *answer)
{
    struct judge0_sending *sending = context;
    json_object *document;
    struct error error;
    enum outcome outcome = judge0_read(sending->judge0, answer, &document, &error);
    const char *token = json_member_string(document, "token");

    sending->base.step = NULL;
    if (token && text_is_made_of(token, TEXT_ALPHANUMERIC "-", TOKEN_BYTES))
        sending->token = xstrdup(token);
    json_object_put(document);
    if (outcome != OUTCOME_DONE)
        judge_call_end(&sending->base, outcome, error.text);
    else if (!sending->token)
        judge_call_end(&sending->base, OUTCOME_FAILED, "Judge0 gave no token for a submission");
    else
        wait_in(sending, JUDGE0_QUEUED);
}

static void post(struct judge0_sending *sending)
{
    struct http_request request = {.method = "POST",
                                   .json_path = sending->submission->request_path};

    sending->base.step =
        endpoint_send(&sending->judge0->endpoint, "/submissions?base64_encoded=true", request,
                      on_posted, sending);
}

/* A Retry-After holds for every submission, and does not count against Judge0's workers. */
static void post_or_poll(void *context)
{
    struct judge0_sending *sending = context;
    int64_t quiet_ms = sending->judge0->judge.quiet_until - clock_steady_ms();

    if (quiet_ms > 0) {
        sending->status_since += quiet_ms;
        timer_set(sending->pause, quiet_ms);
    } else if (sending->token) {
        ask_for(sending, "status_id", (struct http_request){0}, on_polled);
    } else {
        post(sending);
    }
}

static void on_request_written(void *context, void *payload)
{
    struct judge0_sending *sending = context;
    const struct judge0_submission *submission = payload;

    sending->base.step = NULL;
    if (submission->ok)
        post_or_poll(sending);
    else
        judge_call_end(&sending->base, OUTCOME_FAILED, submission->error.text);
}

struct call *judge0_submit(struct judge0 *judge0, struct judge0_submission *submission,
                           outcome_fn *done, void *context)
{
    struct judge0_sending *sending =
        judge_call_new(sizeof *sending, &judge0->judge, judge0->setup->loop, done, context);

    sending->base.clear = sending_clear;
    sending->judge0 = judge0;
    sending->submission = judge0_submission_hold(submission);
    sending->pause = timer_new(judge0->setup->loop, post_or_poll, sending);
    start_work(sending, &judge0_request_write, on_request_written);
    return &sending->base.call;
}
