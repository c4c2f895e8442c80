/* Sends a submission, and says what the answer proves. */
#include <inttypes.h>
#include <string.h>

#include "adapters/uva/page.h"
#include "adapters/uva/session.h"
#include "protocol/base/http.h"

#define FORM_QUERY "option=com_onlinejudge&Itemid=25&page="

static void on_landed(struct uva_call *call, const struct http_answer *answer);

static void read_receipt(struct uva_call *call, const struct http_answer *answer)
{
    struct uva *uva = call->uva;
    struct error why;

    switch (uva_read_receipt(answer->location, &call->notes.own.sid, &why)) {
    case UVA_RECEIVED:
        uva->lapsed = false;
        uva->judge.poll_interval_ms = uva->options->poll_interval_ms;
        call->notes.own.answer_time = answer->date_ms / SECOND_MS;
        call->ticket->state = TICKET_PENDING;
        uva_done_with_notes(call);
        break;
    case UVA_REJECTED:
        uva_end(call, OUTCOME_UNFIT, "%s", why.text);
        break;
    case UVA_UNCLEAR:
        uva_fail(call, "%s", why.text);
        break;
    case UVA_SILENT:
        uva_follow(call, answer->location, on_landed);
        break;
    }
}

/* The next `prepare` signs in again. If that does not help, nothing will. */
static void note_lapse(struct uva_call *call)
{
    bool again = call->uva->lapsed;

    call->uva->lapsed = true;
    call->ticket->state = TICKET_NEW;
    if (again)
        uva_lock_out(call, "the site lets the account sign in, but not submit");
    else
        uva_end(call, OUTCOME_BUSY, "the session on the site has lapsed");
}

/* Once the form has been redirected, a refusal no longer shows that nothing was stored. */
static void on_landed(struct uva_call *call, const struct http_answer *answer)
{
    if (answer->location) {
        read_receipt(call, answer);
    } else if (!http_answered(answer, 200)) {
        uva_fail(call, "the page that the submission was redirected to cannot be read");
    } else if (uva_read_login_form(buffer_text(&answer->body), NULL)) {
        note_lapse(call);
    } else {
        uva_fail(call, "the site answered the submission with a page, and gave it no id");
    }
}

static void on_submitted(struct uva_call *call, const struct http_answer *answer)
{
    if (answer->unsent)
        call->ticket->state = TICKET_NEW;

    if (answer->location || http_answered(answer, 200))
        on_landed(call, answer);
    else if (answer->status == 413)
        uva_end(call, OUTCOME_UNFIT, "the site takes no source of this size");
    else
        uva_refused(call, answer);
}

/* The source goes unchanged, so a NUL must not end it. */
static void add_source(struct buffer *form, const struct buffer *source)
{
    const char *text = buffer_text(source);

    http_add_field(form, "code", text);
    for (size_t at = strlen(text); at < source->length; at += 1 + strlen(text + at + 1)) {
        char *escaped = http_escape(text + at + 1);

        buffer_printf(form, "%%00%s", escaped);
        free(escaped);
    }
}

static void send_form(struct uva_call *call)
{
    struct buffer source = {0}, form = {0};
    struct error error;

    if (!file_read(call->ticket->submission->source_path, UVA_SOURCE_BYTES, &source, &error)) {
        call->ticket->state = TICKET_NEW;
        uva_end(call, OUTCOME_FAILED, "%s", error.text);
        return;
    }
    buffer_printf(&form, "problemid=&category=&codeupl=&localid=%" PRId64 "&language=%" PRId64,
                  call->notes.problem, call->notes.language);
    add_source(&form, &source);
    uva_post(call, FORM_QUERY "save_submission", "index.php?" FORM_QUERY "submit_problem", &form,
             on_submitted);
    buffer_clear(&form);
    buffer_clear(&source);
}

struct call *uva_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done, void *context)
{
    struct uva_call *call = uva_call_new(judge, send_form, done, context);

    call->ticket = ticket;
    call->notes = uva_notes_read(ticket->notes);
    return &call->base.call;
}
