#include "protocol/runner/attachment.h"

#include <string.h>

#include "protocol/base/text.h"

struct sending {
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

static void sending_free(struct call *call)
{
    struct sending *sending = (struct sending *)call;

    call_cancel(&sending->step);
    free(sending);
}

static void finish(struct sending *sending, const struct reply *reply, enum reply_kind kind)
{
    struct reply passed_on = *reply;

    passed_on.kind = kind;
    sending->step = NULL;
    sending->done(sending->context, &passed_on);
    sending_free(&sending->call);
}

static void on_attached(void *sending, const struct reply *reply)
{
    finish(sending, reply,
           text_equal(reply->code, "attempt.file.duplicate") ? REPLY_OK : reply->kind);
}

static void on_uploaded(void *context, const struct reply *reply)
{
    struct sending *sending = context;
    const char *file_id = json_member_string(reply->body, "id");

    if (reply->kind == REPLY_OK && file_id)
        sending->step = runner_attach(sending->session, sending->lease, file_id, sending->name,
                                      on_attached, sending);
    else /* an upload names no job, so it cannot tell that a lease is lost */
        finish(sending, reply, reply->kind == REPLY_REFUSED ? REPLY_REFUSED : REPLY_UNAVAILABLE);
}

struct call *attachment_send(struct session *session, const struct lease *lease,
                             const struct attachment *attachment, reply_fn *done, void *context)
{
    struct sending *sending = xcalloc(1, sizeof *sending);
    size_t length = strlen(attachment->text);
    struct server_request upload = {.path = "/runner/files",
                                    .parts = sending->parts,
                                    .part_count = COUNT_OF(sending->parts),
                                    .promised = "id"};

    *sending = (struct sending){
        .call = {sending_free},
        .session = session,
        .lease = lease,
        .name = attachment->name,
        .sha256 = sha256_of(attachment->text, length),
        .parts = {{.name = "file",
                   .file_name = attachment->file_name,
                   .content_type = attachment->content_type,
                   .bytes = attachment->text,
                   .length = length},
                  {.name = "sha256", .bytes = sending->sha256.hex, .length = SHA256_HEX_LENGTH}},
        .done = done,
        .context = context};
    sending->step = session_send(session, &upload, on_uploaded, sending);
    return &sending->call;
}
