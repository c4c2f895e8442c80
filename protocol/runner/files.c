#include "protocol/runner/files.h"

#include <string.h>

#include "protocol/base/text.h"
#include "protocol/base/worker.h"

struct file_download {
    struct call call;
    struct call *request;
    struct sha256 expected;
    crypto_hash_sha256_state hash;
    char *path;
    char *draft_path;
    FILE *draft; /* NULL until the first byte */
    reply_fn *done;
    void *context;
};

static void discard_draft(struct file_download *download)
{
    if (download->draft) {
        fclose(download->draft);
        file_remove(download->draft_path);
        download->draft = NULL;
    }
}

static bool keep_draft(struct file_download *download, struct error *error)
{
    FILE *draft = download->draft;

    download->draft = NULL;
    if (fclose(draft) == 0 && file_rename(download->draft_path, download->path))
        return true;
    error_errno(error, "cannot create %s", download->path);
    file_remove(download->draft_path);
    return false;
}

static void download_free(struct call *call)
{
    struct file_download *download = (struct file_download *)call;

    call_cancel(&download->request);
    discard_draft(download);
    free(download->draft_path);
    free(download->path);
    free(download);
}

static bool write_piece(void *context, const char *bytes, size_t length, struct error *error)
{
    struct file_download *download = context;

    if (!download->draft)
        download->draft = file_open(download->draft_path, "we");
    if (!download->draft || fwrite(bytes, 1, length, download->draft) != length)
        return error_errno(error, "cannot write %s", download->draft_path);
    crypto_hash_sha256_update(&download->hash, (const unsigned char *)bytes, length);
    return true;
}

static void blame_this_machine(struct reply *reply)
{
    reply->kind = REPLY_UNAVAILABLE;
    reply->is_local = true;
}

static void verify_and_keep(struct file_download *download, struct reply *reply)
{
    if (!write_piece(download, "", 0, &reply->why)) { /* an empty file has had no piece */
        blame_this_machine(reply);
        return;
    }
    struct sha256 actual = sha256_finish(&download->hash);
    bool intact = sha256_equal(&actual, &download->expected);

    if (!intact && reply->is_html) {
        reply->kind = REPLY_UNAVAILABLE;
        error_set(&reply->why, "an HTML page came in place of the file, from a proxy perhaps");
    } else if (!intact) {
        reply->kind = REPLY_DAMAGED;
        error_set(&reply->why, "checksum mismatch: its SHA-256 is %s, and the job says %s",
                  actual.hex, download->expected.hex);
    } else if (!keep_draft(download, &reply->why)) {
        blame_this_machine(reply);
    }
}

static void on_downloaded(void *context, const struct reply *reply)
{
    struct file_download *download = context;
    struct reply checked = *reply;

    download->request = NULL;
    if (reply->kind == REPLY_OK)
        verify_and_keep(download, &checked);
    discard_draft(download);
    download->done(download->context, &checked);
    download_free(&download->call);
}

struct call *download_file(struct session *session, const struct stored_file *file,
                           const char *path, reply_fn *done, void *context)
{
    struct file_download *download = xcalloc(1, sizeof *download);
    char *route = xasprintf("/runner/files/%s", file->id);
    struct server_request request = {
        .path = route, .sink = write_piece, .sink_context = download, .may_be_missing = true};

    *download = (struct file_download){.call = {download_free},
                                       .expected = file->sha256,
                                       .path = xstrdup(path),
                                       .draft_path = xasprintf("%s.part", path),
                                       .done = done,
                                       .context = context};
    crypto_hash_sha256_init(&download->hash);
    download->request = session_send(session, &request, on_downloaded, download);
    free(route);
    return &download->call;
}

#define HASHED_ON_LOOP_BYTES (256 * KIB)

struct file_upload {
    struct call call;
    struct call *step;
    struct session *session;
    const struct lease *lease;
    const char *name;
    struct sha256 sha256;
    struct http_part parts[2];
    reply_fn *done;
    void *context;
};

static void upload_free(struct call *call)
{
    struct file_upload *upload = (struct file_upload *)call;

    call_cancel(&upload->step);
    free(upload);
}

static void end_upload(struct file_upload *upload, const struct reply *reply, enum reply_kind kind)
{
    struct reply passed_on = *reply;

    passed_on.kind = kind;
    upload->step = NULL;
    upload->done(upload->context, &passed_on);
    upload_free(&upload->call);
}

static void on_attached(void *upload, const struct reply *reply)
{
    end_upload(upload, reply,
               text_equal(reply->code, "attempt.file.duplicate") ? REPLY_OK : reply->kind);
}

static void on_uploaded(void *context, const struct reply *reply)
{
    struct file_upload *upload = context;
    const char *file_id = json_member_string(reply->body, "id");

    if (reply->kind == REPLY_OK && file_id)
        upload->step = runner_attach(upload->session, upload->lease, file_id, upload->name,
                                     on_attached, upload);
    else /* an upload names no job, so it cannot tell that a lease is lost */
        end_upload(upload, reply, reply->kind == REPLY_REFUSED ? REPLY_REFUSED : REPLY_UNAVAILABLE);
}

static void start_upload(struct file_upload *upload, struct sha256 sha256)
{
    struct server_request request = {.path = "/runner/files",
                                     .parts = upload->parts,
                                     .part_count = COUNT_OF(upload->parts),
                                     .promised = "id"};

    upload->sha256 = sha256;
    upload->step = session_send(upload->session, &request, on_uploaded, upload);
}

struct text_hashing {
    struct buffer text;
    struct sha256 sha256;
};

static void hash_text(void *payload)
{
    struct text_hashing *hashing = payload;

    hashing->sha256 = sha256_of(hashing->text.data, hashing->text.length);
    buffer_clear(&hashing->text);
}

static void release_hashing(void *payload)
{
    buffer_clear(&((struct text_hashing *)payload)->text);
    free(payload);
}

static void on_text_hashed(void *upload, void *payload)
{
    start_upload(upload, ((struct text_hashing *)payload)->sha256);
}

struct call *attachment_send(struct session *session, const struct lease *lease,
                             const struct attachment *attachment, reply_fn *done, void *context)
{
    static const struct work_type type = {hash_text, release_hashing};
    struct file_upload *upload = xcalloc(1, sizeof *upload);
    size_t length = strlen(attachment->text);

    *upload = (struct file_upload){
        .call = {upload_free},
        .session = session,
        .lease = lease,
        .name = attachment->name,
        .parts = {{.name = "file",
                   .file_name = attachment->file_name,
                   .content_type = attachment->content_type,
                   .bytes = attachment->text,
                   .length = length},
                  {.name = "sha256", .bytes = upload->sha256.hex, .length = SHA256_HEX_LENGTH}},
        .done = done,
        .context = context};
    if (length <= HASHED_ON_LOOP_BYTES) {
        start_upload(upload, sha256_of(attachment->text, length));
    } else {
        struct text_hashing *hashing = xcalloc(1, sizeof *hashing);

        buffer_add(&hashing->text, attachment->text, length);
        upload->step =
            worker_run_alone(session_loop(session), &type, hashing, on_text_hashed, upload);
    }
    return &upload->call;
}
