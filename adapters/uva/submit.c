/* Checks that a job can be sent, notes all that a search for it would need, and posts the form.
 *
 * The site answers with redirects, which are followed until one has the submission's id. A job that
 * breaks a rule gets its result unsent, and a lapsed session is renewed. After any other failure
 * the ticket stays in doubt. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>

#include "adapters/uva/call.h"
#include "adapters/uva/matching.h"
#include "adapters/uva/page.h"
#include "adapters/uva/problem_type.h"
#include "protocol/base/http.h"

struct digits {
    char text[24];
};

static struct digits digits_of(int64_t number)
{
    struct digits digits;

    snprintf(digits.text, sizeof digits.text, "%" PRId64, number);
    return digits;
}

/* The ticket has its result, and nothing is sent. */
static void end_unsent(struct uva_call *call)
{
    call->ticket->state = TICKET_GRADED;
    uva_done(call);
}

static void on_newest_listed(struct uva_call *call, const struct http_answer *answer)
{
    struct uva_listing listing;
    struct error error;

    if (!uva_read_listing(answer->document, &listing, &error)) {
        uva_fail(call, "%s", error.text);
        return;
    }
    struct uva_notes previous = uva_notes_read(call->ticket->previous);

    uva_note_account(&call->notes, &previous, &listing);
    uva_listing_clear(&listing);
    uva_sign_in(call, uva_done_with_notes);
}

static void ask_newest(struct uva_call *call)
{
    uva_request_api(call, on_newest_listed, "subs-user-last/%" PRId64 "/1", call->uva->user_id);
}

static void on_problem_fetched(struct uva_call *call, const struct http_answer *answer)
{
    struct uva_notes *notes = &call->notes;
    struct error error;

    if (!uva_read_pid(&answer->body, notes->problem, &notes->pid, &error)) {
        uva_fail(call, "%s", error.text);
    } else if (!notes->pid) {
        result_fail(&call->ticket->result,
                    "UVa has no problem %" PRId64 ", or lists it as unavailable", notes->problem);
        end_unsent(call);
    } else {
        json_set_int(call->uva->pids, digits_of(notes->problem).text, notes->pid);
        ask_newest(call);
    }
}

/* From 1, or 0 if there is none. */
static int first_line_not_in_utf8(const struct buffer *source)
{
    const uint8_t *text = (const uint8_t *)buffer_text(source);
    const uint8_t *bad = u8_check(text, source->length);
    int line = bad != NULL;

    for (const uint8_t *at = text; bad && at < bad; at++)
        line += *at == '\n';
    return line;
}

/* False, with the call ended, if the source cannot go into a form. */
static bool check_source(struct uva_call *call)
{
    struct ticket *ticket = call->ticket;
    struct buffer source = {0};
    struct error error;
    bool is_read = file_read(ticket->submission->source_path, UVA_SOURCE_BYTES, &source, &error);
    int bad_line = first_line_not_in_utf8(&source);

    buffer_clear(&source);
    if (is_read && !bad_line)
        return true;
    if (!is_read && error.cause) {
        uva_end(call, OUTCOME_FAILED, "%s", error.text);
        return false;
    }
    if (is_read)
        uva_refuse_encoding(&ticket->result, bad_line);
    else
        result_fail(&ticket->result, "the source cannot be sent to UVa: %s", error.text);
    end_unsent(call);
    return false;
}

static void check_job(struct uva_call *call)
{
    struct uva_notes *notes = &call->notes;

    if (!uva_read_job(call->ticket, notes))
        end_unsent(call);
    else if (!check_source(call))
        return;
    else if (json_member_int(call->uva->pids, digits_of(notes->problem).text, &notes->pid))
        ask_newest(call);
    else
        uva_request_api(call, on_problem_fetched, "p/num/%" PRId64, notes->problem);
}

struct call *uva_prepare(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                         void *context)
{
    struct uva_call *call = uva_call_new(judge, check_job, done, context);

    call->ticket = ticket;
    return &call->base.call;
}

#define FORM_QUERY "option=com_onlinejudge&Itemid=25&page="

static void on_redirect_followed(struct uva_call *call, const struct http_answer *answer);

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
        uva_follow(call, answer->location, on_redirect_followed);
        break;
    }
}

/* The next `prepare` signs in again. If that does not help, nothing will. */
static void note_lapsed_session(struct uva_call *call)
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
static void on_redirect_followed(struct uva_call *call, const struct http_answer *answer)
{
    if (answer->location) {
        read_receipt(call, answer);
    } else if (!http_answered(answer, 200)) {
        uva_fail(call, "the page that the submission was redirected to cannot be read");
    } else if (uva_read_login_form(buffer_text(&answer->body), NULL)) {
        note_lapsed_session(call);
    } else {
        uva_fail(call, "the site answered the submission with a page, and gave it no id");
    }
}

static void on_submitted(struct uva_call *call, const struct http_answer *answer)
{
    if (answer->unsent)
        call->ticket->state = TICKET_NEW;

    if (answer->location || http_answered(answer, 200))
        on_redirect_followed(call, answer);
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
