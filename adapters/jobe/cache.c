#include "adapters/jobe/cache.h"

#include "adapters/jobe/api.h"
#include "adapters/shared/judge_call.h"
#include "adapters/shared/stream.h"
#include "protocol/base/http.h"
#include "protocol/base/worker.h"

#define UPLOAD_FILE "upload.json"

struct restock {
    struct judge_call base;
    const struct jobe *jobe;
    struct batch *batch;
    size_t at; /* the piece in hand */
};

/* The chore that writes the body of a PUT. */
struct upload {
    struct batch *batch;
    const struct piece *piece;
    char *path;
};

static void look_at_piece(struct restock *restock);

static size_t next_in_doubt(const struct batch *batch, size_t at)
{
    while (batch->has_damage && at < batch->piece_count && !batch->pieces[at].damaged)
        at++;
    return at;
}

static void restock_clear(void *context)
{
    batch_release(((struct restock *)context)->batch);
}

static void end_refused(struct restock *restock, const struct http_answer *answer)
{
    struct error error;
    enum outcome outcome = jobe_refusal(restock->jobe, answer, &error);

    error_prefix(&error, "cannot put a file in Jobe's cache");
    judge_call_end(&restock->base, outcome, error.text);
}

static void send_about_piece(struct restock *restock, struct http_request request,
                             http_done_fn *done)
{
    char *path = xasprintf("/files/%s", restock->batch->pieces[restock->at].id);

    restock->base.step = endpoint_send(&restock->jobe->endpoint, path, request, done, restock);
    free(path);
}

static void on_stored(void *context, const struct http_answer *answer)
{
    struct restock *restock = context;

    restock->base.step = NULL;
    if (!http_answered(answer, 204)) {
        end_refused(restock, answer);
        return;
    }
    restock->batch->pieces[restock->at].damaged = false;
    restock->at = next_in_doubt(restock->batch, restock->at + 1);
    if (restock->at < restock->batch->piece_count)
        look_at_piece(restock);
    else
        judge_call_end(&restock->base, OUTCOME_DONE, NULL);
}

static void write_upload(void *payload)
{
    const struct upload *upload = payload;
    const struct piece *piece = upload->piece;
    struct error *error = &upload->batch->error;
    FILE *body = stream_open(upload->path, "we", error);

    upload->batch->outcome = OUTCOME_FAILED;
    if (!body)
        return;
    fputs("{\"file_contents\":\"", body);
    struct stream_cipher cipher = {.key = piece->key, .sink = stream_to_base64, .context = body};
    bool ok = stream_part_of(piece->path, piece->offset, piece->length, stream_through_cipher,
                             &cipher, error);
    fputs("\"}", body);
    if (stream_close(body, ok, error))
        upload->batch->outcome = OUTCOME_DONE;
}

static void release_upload(void *payload)
{
    struct upload *upload = payload;

    batch_release(upload->batch);
    free(upload->path);
    free(upload);
}

static void on_upload_written(void *context, void *payload)
{
    struct restock *restock = context;
    const struct upload *upload = payload;

    restock->base.step = NULL;
    if (restock->batch->outcome == OUTCOME_DONE)
        send_about_piece(restock, (struct http_request){.method = "PUT", .json_path = upload->path},
                         on_stored);
    else
        judge_call_end(&restock->base, restock->batch->outcome, restock->batch->error.text);
}

static void upload_piece(struct restock *restock)
{
    static const struct work_type writing = {write_upload, release_upload};
    struct upload *upload = xcalloc(1, sizeof *upload);

    *upload = (struct upload){.batch = batch_hold(restock->batch),
                              .piece = &restock->batch->pieces[restock->at],
                              .path = batch_path(restock->batch, UPLOAD_FILE)};
    restock->base.step =
        worker_run(restock->jobe->setup->loop, &writing, upload, on_upload_written, restock);
}

static void on_looked_up(void *context, const struct http_answer *answer)
{
    struct restock *restock = context;

    restock->base.step = NULL;
    if (http_answered(answer, 404))
        upload_piece(restock);
    else
        on_stored(restock, answer);
}

/* A sound piece is left alone: Jobe overwrites in place, under requests that read it. */
static void look_at_piece(struct restock *restock)
{
    if (restock->batch->has_damage)
        upload_piece(restock);
    else
        send_about_piece(restock, (struct http_request){.method = "HEAD"}, on_looked_up);
}

struct call *cache_restock(struct jobe *jobe, struct batch *batch, outcome_fn *done, void *context)
{
    struct restock *restock =
        judge_call_new(sizeof *restock, &jobe->judge, jobe->setup->loop, done, context);

    restock->base.clear = restock_clear;
    restock->jobe = jobe;
    restock->batch = batch_hold(batch);
    restock->at = next_in_doubt(batch, 0);
    look_at_piece(restock);
    return &restock->base.call;
}
