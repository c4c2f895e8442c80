/* Checks that a job can be sent, and notes all that find.c would need. */
#include <inttypes.h>
#include <stdio.h>
#include <unistr.h>

#include "adapters/uva/inference.h"
#include "adapters/uva/order.h"
#include "adapters/uva/session.h"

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
    struct uva_notes previous = uva_notes_read(call->ticket->previous);

    uva_note_account(&call->notes, &previous, &listing);
    uva_listing_clear(&listing);
    uva_sign_in(call, uva_done_with_notes);
}

static void ask_newest(struct uva_call *call)
{
    uva_ask(call, on_newest, "subs-user-last/%" PRId64 "/1", call->uva->user_id);
}

static void on_problem(struct uva_call *call, const struct http_answer *answer)
{
    struct uva_notes *notes = &call->notes;
    struct error error;

    if (!uva_read_pid(&answer->body, notes->problem, &notes->pid, &error)) {
        uva_fail(call, "%s", error.text);
    } else if (!notes->pid) {
        result_fail(&call->ticket->result,
                    "UVa has no problem %" PRId64 ", or lists it as unavailable", notes->problem);
        settle(call);
    } else {
        json_set_int(call->uva->pids, digits_of(notes->problem).text, notes->pid);
        ask_newest(call);
    }
}

/* False, with the call ended, if the source cannot go into a form. */
static bool check_source(struct uva_call *call)
{
    struct ticket *ticket = call->ticket;
    struct buffer source = {0};
    struct error error;
    bool is_read = file_read(ticket->submission->source_path, UVA_SOURCE_BYTES, &source, &error);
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
    struct uva_notes *notes = &call->notes;

    if (!uva_read_order(call->ticket, notes))
        settle(call);
    else if (!check_source(call))
        return;
    else if (json_member_int(call->uva->pids, digits_of(notes->problem).text, &notes->pid))
        ask_newest(call);
    else
        uva_ask(call, on_problem, "p/num/%" PRId64, notes->problem);
}

struct call *uva_prepare(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                         void *context)
{
    struct uva_call *call = uva_call_new(judge, check_order, done, context);

    call->ticket = ticket;
    return &call->base.call;
}
