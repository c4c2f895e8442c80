/* Preparing a submission, which notes all that find.c would need, and sending it. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>

#include "adapters/uva/listing.h"
#include "adapters/uva/order.h"
#include "adapters/uva/page.h"
#include "adapters/uva/session.h"
#include "protocol/base/http_text.h"

#define MAX_SOURCE_BYTES MIB
#define FORM_QUERY "option=com_onlinejudge&Itemid=25&page="

struct digits {
    char text[24];
};

static struct digits digits_of(int64_t number)
{
    struct digits digits;

    snprintf(digits.text, sizeof digits.text, "%" PRId64, number);
    return digits;
}

static void keep_memo(struct uva_call *call)
{
    uva_memo_write(&call->memo, call->ticket->memo);
    uva_done(call);
}

/* The ticket has its result, and nothing is sent. */
static void settle(struct uva_call *call)
{
    call->ticket->state = TICKET_GRADED;
    uva_done(call);
}

static void on_newest(struct uva_call *call, const struct http_answer *answer)
{
    struct uva_listing listing;
    struct error error;

    if (!uva_read_listing(&answer->body, &listing, &error)) {
        uva_fail(call, "%s", error.text);
        return;
    }
    call->memo.newest_sid = listing.count ? listing.rows[listing.count - 1].sid : 0;
    call->memo.previous = uva_memo_read(call->ticket->previous).own;
    uva_listing_clear(&listing);
    uva_sign_in(call, keep_memo);
}

static void ask_newest(struct uva_call *call)
{
    uva_ask(call, on_newest, "subs-user-last/%" PRId64 "/1", call->uva->user_id);
}

static void on_problem(struct uva_call *call, const struct http_answer *answer)
{
    struct uva_memo *memo = &call->memo;
    struct error error;

    if (!uva_read_pid(&answer->body, memo->problem, &memo->pid, &error)) {
        uva_fail(call, "%s", error.text);
    } else if (!memo->pid) {
        result_fail(&call->ticket->result,
                    "UVa has no problem %" PRId64 ", or lists it as unavailable", memo->problem);
        settle(call);
    } else {
        json_set_int(call->uva->pids, digits_of(memo->problem).text, memo->pid);
        ask_newest(call);
    }
}

/* False, with the call ended, if the source cannot go into a form. */
static bool check_source(struct uva_call *call)
{
    struct ticket *ticket = call->ticket;
    struct buffer source = {0};
    struct error error;
    bool is_read = file_read(ticket->submission->source_path, MAX_SOURCE_BYTES, &source, &error);
    bool is_text = !u8_check((const uint8_t *)buffer_text(&source), source.length);

    buffer_clear(&source);
    if (is_read && is_text)
        return true;
    if (!is_read && error.cause) {
        uva_end(call, OUTCOME_FAILED, "%s", error.text);
        return false;
    }
    if (is_read)
        uva_violate_policy(&ticket->result);
    else
        result_fail(&ticket->result, "the source cannot be sent to UVa: %s", error.text);
    settle(call);
    return false;
}

static void check_order(struct uva_call *call)
{
    struct uva_memo *memo = &call->memo;

    if (!uva_read_order(call->ticket, memo))
        settle(call);
    else if (!check_source(call))
        return;
    else if (json_member_int(call->uva->pids, digits_of(memo->problem).text, &memo->pid))
        ask_newest(call);
    else
        uva_ask(call, on_problem, "p/num/%" PRId64, memo->problem);
}

struct call *uva_prepare(struct backend *backend, struct ticket *ticket, outcome_fn *done,
                         void *context)
{
    struct uva_call *call = uva_call_new(backend, check_order, done, context);

    call->ticket = ticket;
    return &call->chain.call;
}

static void read_receipt(struct uva_call *call, const struct http_answer *answer)
{
    struct uva *uva = call->uva;
    struct error why;

    switch (uva_read_receipt(answer->location, &call->memo.own.sid, &why)) {
    case UVA_RECEIVED:
        uva->lapsed = false;
        uva->backend.poll_interval_ms = uva->options->poll_interval_ms;
        call->memo.own.answer_time = answer->date_ms / SECOND_MS;
        call->ticket->state = TICKET_PENDING;
        keep_memo(call);
        break;
    case UVA_REJECTED:
        uva_end(call, OUTCOME_UNFIT, "%s", why.text);
        break;
    case UVA_UNCLEAR:
        uva_fail(call, "%s", why.text);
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

static void on_submitted(struct uva_call *call, const struct http_answer *answer)
{
    if (answer->unsent)
        call->ticket->state = TICKET_NEW;

    if (answer->location)
        read_receipt(call, answer);
    else if (answer->status == 413)
        uva_end(call, OUTCOME_UNFIT, "the site takes no source of this size");
    else if (!http_answered(answer, 200))
        uva_refused(call, answer);
    else if (uva_read_login_form(buffer_text(&answer->body), NULL))
        note_lapse(call);
    else
        uva_fail(call, "the site answered the submission with a page, and gave it no id");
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

    if (!file_read(call->ticket->submission->source_path, MAX_SOURCE_BYTES, &source, &error)) {
        call->ticket->state = TICKET_NEW;
        uva_end(call, OUTCOME_FAILED, "%s", error.text);
        return;
    }
    buffer_add_text(&form, "problemid=&category=&codeupl=");
    http_add_field(&form, "localid", digits_of(call->memo.problem).text);
    http_add_field(&form, "language", digits_of(call->memo.language).text);
    add_source(&form, &source);
    uva_post(call, FORM_QUERY "save_submission", "index.php?" FORM_QUERY "submit_problem", &form,
             on_submitted);
    buffer_clear(&form);
    buffer_clear(&source);
}

struct call *uva_submit(struct backend *backend, struct ticket *ticket, outcome_fn *done,
                        void *context)
{
    struct uva_call *call = uva_call_new(backend, send_form, done, context);

    call->ticket = ticket;
    call->memo = uva_memo_read(ticket->memo);
    return &call->chain.call;
}
