/* One request covers every pending submission: the account's rows from the oldest of them on. */
#include <inttypes.h>
#include <sys/param.h>

#include "adapters/uva/call.h"
#include "adapters/uva/verdict.h"

/* False for an odd row. That may yet be put right, so the ticket waits. */
static bool grade(struct ticket *ticket, const struct uva_notes *notes, const struct uva_row *row,
                  struct error *oddity)
{
    enum uva_progress progress = uva_progress(row->verdict);

    if (row->pid != notes->pid)
        return error_set(oddity, "uHunt lists submission %" PRId64 " under another problem",
                         row->sid);
    if (progress == UVA_UNKNOWN)
        return error_set(oddity, "uHunt gives submission %" PRId64 " the unknown verdict %" PRId64,
                         row->sid, row->verdict);
    if (progress == UVA_ENDED) {
        uva_conclude(notes, row, ticket->submission->config, &ticket->result);
        ticket->state = TICKET_GRADED;
    }
    return true;
}

static void on_listing(struct uva_call *call, const struct http_answer *answer)
{
    struct uva *uva = call->uva;
    struct uva_listing listing;
    struct error error;
    bool overdue = false, odd = false;

    if (!uva_read_listing(&answer->body, &listing, &error)) {
        uva_fail(call, "%s", error.text);
        return;
    }
    for (size_t i = 0; i < call->ticket_count; i++) {
        struct ticket *ticket = call->tickets[i];
        struct uva_notes notes = uva_notes_read(ticket->notes);
        const struct uva_row *row = uva_listing_find(&listing, notes.own.sid);

        if (row)
            odd |= !grade(ticket, &notes, row, &error);
        overdue |= ticket->state == TICKET_PENDING &&
                   answer->date_ms - notes.own.time * SECOND_MS >= uva->options->slow_poll_after_ms;
    }
    uva_listing_clear(&listing);
    uva->judge.poll_interval_ms =
        overdue ? uva->slow_poll_interval_ms : uva->options->poll_interval_ms;

    /* The backend stays up, and a ticket that times out has this for its reason. */
    if (odd)
        uva_end(call, OUTCOME_BUSY, "%s", error.text);
    else
        uva_done(call);
}

static void ask_listing(struct uva_call *call)
{
    int64_t oldest = INT64_MAX;

    for (size_t i = 0; i < call->ticket_count; i++) {
        int64_t sid = uva_notes_read(call->tickets[i]->notes).own.sid;

        oldest = MIN(oldest, sid);
    }
    uva_ask(call, on_listing, "subs-user/%" PRId64 "/%" PRId64, call->uva->user_id, oldest - 1);
}

struct call *uva_poll(struct judge *judge, struct ticket *const *tickets, size_t count,
                      bool *unfinished, outcome_fn *done, void *context)
{
    struct uva_call *call = uva_call_new(judge, ask_listing, done, context);

    *unfinished = false;
    call->tickets = tickets;
    call->ticket_count = count;
    return &call->base.call;
}
