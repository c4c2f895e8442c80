#include "adapters/jobe/file_cache.h"

#include "adapters/shared/judge_call.h"
#include "adapters/shared/stream.h"
#include "protocol/base/worker.h"

struct jobe_upload {
    struct judge_call base;
    const struct endpoint *endpoint;
    struct launch *launch;
    size_t at; /* the current piece */
};

/* The body of a PUT, which a worker thread writes. */
struct jobe_put_body {
    struct launch *launch;
    const struct cached_piece *piece;
    char *path;
};

static void start_piece(struct jobe_upload *upload);

static size_t next_in_doubt(const struct launch *launch, size_t at)
{
    while (launch->has_damage && at < launch->piece_count && !launch->pieces[at].is_damaged)
        at++;
    return at;
}

static void upload_clear(void *context)
{
    launch_release(((struct jobe_upload *)context)->launch);
}

static void send_about_piece(struct jobe_upload *upload, struct http_request request,
                             http_done_fn *on_answer)
{
    char *path = xasprintf("/files/%s", upload->launch->pieces[upload->at].id);

    judge_call_send(&upload->base, upload->endpoint, path, request, on_answer);
    free(path);
}

static void on_piece_stored(void *context, const struct http_answer *answer)
{
    struct jobe_upload *upload = context;
    struct error error;

    if (!http_answered(answer, 204)) {
        enum outcome outcome = endpoint_refusal(upload->endpoint, answer, &error);

        error_prefix(&error, "cannot put a file in Jobe's cache");
        judge_call_end(&upload->base, outcome, error.text);
        return;
    }
    upload->launch->pieces[upload->at].is_damaged = false;
    upload->at = next_in_doubt(upload->launch, upload->at + 1);
    if (upload->at < upload->launch->piece_count)
        start_piece(upload);
    else
        judge_call_end(&upload->base, OUTCOME_DONE, NULL);
}

static void write_body(void *payload)
{
    const struct jobe_put_body *put = payload;
    const struct cached_piece *piece = put->piece;
    struct error *error = &put->launch->error;
    FILE *body = stream_open(put->path, "we", error);

    put->launch->outcome = OUTCOME_FAILED;
    if (!body)
        return;
    fputs("{\"file_contents\":\"", body);
    struct stream_cipher cipher = {.key = piece->key, .sink = stream_to_base64, .context = body};
    bool ok = stream_part_of(piece->path, piece->offset, piece->length, stream_through_cipher,
                             &cipher, error);
    fputs("\"}", body);
    if (stream_close(body, ok, error))
        put->launch->outcome = OUTCOME_DONE;
}

static void release_body(void *payload)
{
    struct jobe_put_body *put = payload;

    launch_release(put->launch);
    free(put->path);
    free(put);
}

static void on_body_written(void *context, void *payload)
{
    struct jobe_upload *upload = context;
    const struct jobe_put_body *put = payload;

    upload->base.step = NULL;
    if (upload->launch->outcome == OUTCOME_DONE)
        send_about_piece(upload, (struct http_request){.method = "PUT", .json_path = put->path},
                         on_piece_stored);
    else
        judge_call_end(&upload->base, upload->launch->outcome, upload->launch->error.text);
}

static void put_piece(struct jobe_upload *upload)
{
    static const struct work_type writing = {write_body, release_body};
    struct jobe_put_body *put = xcalloc(1, sizeof *put);

    *put = (struct jobe_put_body){.launch = launch_hold(upload->launch),
                                  .piece = &upload->launch->pieces[upload->at],
                                  .path = xasprintf("%s/upload.json", upload->launch->folder)};
    upload->base.step = worker_run(upload->base.loop, &writing, put, on_body_written, upload);
}

static void on_piece_looked_up(void *context, const struct http_answer *answer)
{
    if (http_answered(answer, 404))
        put_piece(context);
    else
        on_piece_stored(context, answer);
}

/* A sound piece is left alone: Jobe overwrites in place, under requests that read it. */
static void start_piece(struct jobe_upload *upload)
{
    if (upload->launch->has_damage)
        put_piece(upload);
    else
        send_about_piece(upload, (struct http_request){.method = "HEAD"}, on_piece_looked_up);
}

struct call *jobe_upload_pieces(struct launcher_judge *judge, struct launch *launch,
                                outcome_fn *done, void *context)
{
    struct jobe_upload *upload =
        judge_call_new(sizeof *upload, &judge->judge, judge->setup->loop, done, context);

    upload->base.clear = upload_clear;
    upload->endpoint = &judge->endpoint;
    upload->launch = launch_hold(launch);
    upload->at = next_in_doubt(launch, 0);
    start_piece(upload);
    return &upload->base.call;
}
