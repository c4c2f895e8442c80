/* write the request -> post it -> poll its status -> download the result -> read it -> delete it */
#include "adapters/judge0/submission.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "adapters/judge0/answer.h"
#include "adapters/judge0/api.h"
#include "adapters/judge0/request.h"
#include "protocol/base/http_text.h"
#include "protocol/base/json.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"
#include "protocol/base/timer.h"

#define FIRST_PAUSE_MS 20
#define TOKEN_BYTES 64
#define MAX_LEFTOVERS 256

struct journey {
    struct call call;
    struct judge0 *judge0;
    struct parcel *parcel;
    outcome_fn *done;
    void *context;

    char *token; /* while Judge0 has something of ours to delete */
    bool is_leftover;
    int64_t status;
    int64_t status_since;
    struct timer *pause;
    int answer_fd;
    struct call *step;
};

static void close_answer(struct journey *journey)
{
    if (journey->answer_fd >= 0)
        close(journey->answer_fd);
    journey->answer_fd = -1;
}

/* Judge0 can neither cancel nor delete what has not ended, so a later submission sees to it. */
static void leave_token(struct journey *journey)
{
    struct judge0 *judge0 = journey->judge0;

    if (journey->token && judge0->offer.deletes && judge0->leftovers.count < MAX_LEFTOVERS)
        string_list_add(&judge0->leftovers, journey->token);
    free(journey->token);
}

static char *take_oldest(struct string_list *list)
{
    char *oldest = list->items[0];

    memmove(list->items, list->items + 1, list->count-- * sizeof *list->items);
    return oldest;
}

static void journey_free(struct call *call)
{
    struct journey *journey = (struct journey *)call;

    call_cancel(&journey->step);
    close_answer(journey);
    leave_token(journey);
    timer_free(journey->pause);
    parcel_release(journey->parcel);
    free(journey);
}

static void journey_end(struct journey *journey, enum outcome outcome, const char *why)
{
    journey->done(journey->context, outcome, why);
    journey_free(&journey->call);
}

static void start_chore(struct journey *journey, const struct chore_type *type, chore_done_fn *done)
{
    journey->step =
        worker_run(journey->judge0->setup->loop, type, parcel_hold(journey->parcel), done, journey);
}

static void end_as_read(struct journey *journey)
{
    const struct parcel *parcel = journey->parcel;

    journey_end(journey, parcel->ok ? OUTCOME_DONE : OUTCOME_FAILED,
                parcel->ok ? NULL : parcel->error.text);
}

static void on_deleted(void *context, const struct http_answer *answer);

static void delete_token(struct journey *journey)
{
    char *path = xasprintf("/submissions/%s?fields=token", journey->token);

    journey->step = judge0_send(journey->judge0, path, (struct http_request){.method = "DELETE"},
                                on_deleted, journey);
    free(path);
}

/* The result stands whatever comes of this. A token that is kept is tried again later. */
static void on_deleted(void *context, const struct http_answer *answer)
{
    struct journey *journey = context;
    struct judge0 *judge0 = journey->judge0;
    struct error error;

    journey->step = NULL;
    if (answer->status == 403) {
        judge0_refusal(judge0, answer, &error);
        log_warning("backend %s keeps its submissions: %s", judge0->setup->name, error.text);
        judge0->offer.deletes = false;
    } else if (answer->status == 200 || answer->status == 404) {
        text_replace(&journey->token, NULL);
    }
    if (journey->token || journey->is_leftover || judge0->leftovers.count == 0) {
        end_as_read(journey);
        return;
    }
    journey->token = take_oldest(&judge0->leftovers);
    journey->is_leftover = true;
    delete_token(journey);
}

static void on_answer_read(void *context, void *chore)
{
    struct journey *journey = context;

    (void)chore;
    journey->step = NULL;
    if (journey->judge0->offer.deletes)
        delete_token(journey);
    else
        end_as_read(journey);
}

/* A worker that dies, or a lost queue, leaves a status as it is for good. */
static int64_t patience_ms(const struct journey *journey)
{
    const struct judge0 *judge0 = journey->judge0;
    int64_t work_ms = judge0->offer.most.wall_ms + journey->parcel->order.allowance.wall_ms;

    return judge0->options->max_wait_ms + (journey->status == JUDGE0_PROCESSING ? work_ms : 0);
}

/* Plans the next poll, unless the status has lasted too long. */
static bool wait_again(struct journey *journey, int64_t status)
{
    if (status > journey->status) {
        journey->status = status;
        journey->status_since = clock_steady_ms();
    }

    int64_t waited_ms = clock_steady_ms() - journey->status_since;
    if (waited_ms > patience_ms(journey))
        return false;
    timer_set(journey->pause,
              MIN(FIRST_PAUSE_MS + waited_ms / 4, journey->judge0->options->poll_interval_ms));
    return true;
}

static void wait_in(struct journey *journey, int64_t status)
{
    struct error error;

    if (wait_again(journey, status))
        return;
    error_set(&error, "a submission has been %s for %s; check Judge0's workers",
              journey->status == JUDGE0_QUEUED ? "in the queue" : "processing",
              clock_format_duration(patience_ms(journey)).text);
    journey_end(journey, OUTCOME_FAILED, error.text);
}

/* Judge0 has the submission, so being busy is a reason to ask again and not to send another. */
static void take_refusal(struct journey *journey, enum outcome outcome, const char *why)
{
    if (outcome != OUTCOME_BUSY)
        journey_end(journey, outcome, why);
    else if (!wait_again(journey, JUDGE0_PROCESSING))
        journey_end(journey, OUTCOME_FAILED, why);
}

static void on_downloaded(void *context, const struct http_answer *answer)
{
    struct journey *journey = context;
    struct error error;

    journey->step = NULL;
    close_answer(journey);
    if (http_answered(answer, 200))
        start_chore(journey, &judge0_answer_read, on_answer_read);
    else
        take_refusal(journey, judge0_refusal(journey->judge0, answer, &error), error.text);
}

static bool save_answer(void *context, const char *bytes, size_t length, struct error *error)
{
    const struct journey *journey = context;

    return file_write_all(journey->answer_fd, bytes, length) ||
           error_errno(error, "cannot write %s", journey->parcel->answer_path);
}

/* Judge0 caches the answer about a single submission for a second, but not that about a batch. */
static void ask_for(struct journey *journey, const char *fields, struct http_request request,
                    http_done_fn *done)
{
    bool batch = journey->judge0->offer.has_batches;
    char *path = xasprintf("/submissions/%s%s%cbase64_encoded=true&fields=%s",
                           batch ? "batch?tokens=" : "", journey->token, batch ? '&' : '?', fields);

    journey->step = judge0_send(journey->judge0, path, request, done, journey);
    free(path);
}

static void download(struct journey *journey)
{
    const char *path = journey->parcel->answer_path;
    /* Three files, and base64 in lines makes each less than half as long again. */
    int64_t most_bytes = 5 * journey->judge0->offer.most.file_kib * KIB;
    struct http_request request = {.sink = save_answer,
                                   .sink_context = journey,
                                   .max_answer_bytes = most_bytes + JUDGE0_SMALL_ANSWER_BYTES};
    struct error error;

    journey->answer_fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (journey->answer_fd >= 0) {
        ask_for(journey, JUDGE0_REPORT_FIELDS, request, on_downloaded);
        return;
    }
    error_errno(&error, "cannot create %s", path);
    journey_end(journey, OUTCOME_FAILED, error.text);
}

static void on_polled(void *context, const struct http_answer *answer)
{
    struct journey *journey = context;
    json_object *document;
    struct error error;
    int64_t status;
    enum outcome outcome = judge0_read(journey->judge0, answer, &document, &error);
    bool known = json_member_int(judge0_submission_in(document), "status_id", &status);

    journey->step = NULL;
    json_object_put(document);
    if (outcome != OUTCOME_DONE)
        take_refusal(journey, outcome, error.text);
    else if (!known)
        journey_end(journey, OUTCOME_FAILED, "Judge0 has lost a submission that it took");
    else if (status == JUDGE0_QUEUED || status == JUDGE0_PROCESSING)
        wait_in(journey, status);
    else
        download(journey);
}

static void poll_status(void *context)
{
    ask_for(context, "status_id", (struct http_request){0}, on_polled);
}

static void on_posted(void *context, const struct http_answer *answer)
{
    struct journey *journey = context;
    json_object *document;
    struct error error;
    enum outcome outcome = judge0_read(journey->judge0, answer, &document, &error);
    const char *token = json_member_string(document, "token");

    journey->step = NULL;
    if (token && text_is_made_of(token, TEXT_ALPHANUMERIC "-", TOKEN_BYTES))
        journey->token = xstrdup(token);
    json_object_put(document);
    if (outcome != OUTCOME_DONE)
        journey_end(journey, outcome, error.text);
    else if (!journey->token)
        journey_end(journey, OUTCOME_FAILED, "Judge0 gave no token for a submission");
    else
        wait_in(journey, JUDGE0_QUEUED);
}

static void on_request_written(void *context, void *chore)
{
    struct journey *journey = context;
    const struct parcel *parcel = chore;
    struct http_request request = {.method = "POST", .json_path = parcel->request_path};

    journey->step = NULL;
    if (parcel->ok)
        journey->step = judge0_send(journey->judge0, "/submissions?base64_encoded=true", request,
                                    on_posted, journey);
    else
        journey_end(journey, OUTCOME_FAILED, parcel->error.text);
}

struct call *judge0_submit(struct judge0 *judge0, struct parcel *parcel, outcome_fn *done,
                           void *context)
{
    struct journey *journey = xcalloc(1, sizeof *journey);

    *journey = (struct journey){.call = {journey_free},
                                .judge0 = judge0,
                                .parcel = parcel_hold(parcel),
                                .done = done,
                                .context = context,
                                .pause = timer_new(judge0->setup->loop, poll_status, journey),
                                .answer_fd = -1};
    start_chore(journey, &judge0_request_write, on_request_written);
    return &journey->call;
}
