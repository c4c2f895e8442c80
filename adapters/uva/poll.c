/* Reads the account's rows from uHunt, to find a submission in doubt and to grade pending ones.
 *
 * Nothing is concluded about one in doubt until uHunt's feed of everybody's submissions shows one
 * that is later than it can be. Until then, a missing row may be on its way, and a single one may
 * get a second. One request covers every pending submission: the rows from the oldest of them on.
 */
#include <inttypes.h>
#include <sys/param.h>

#include "adapters/uva/call.h"
#include "adapters/uva/matching.h"
#include "adapters/uva/problem_type.h"
#include "protocol/base/log.h"

static void on_candidates_listed(struct uva_call *call, const struct http_answer *answer)
{
    struct ticket *ticket = call->ticket;
    struct uva_listing listing;
    struct error error;

    if (!uva_read_listing(answer->document, &listing, &error)) {
        uva_fail(call, "%s", error.text);
        return;
    }
    if (!uva_match_row(&call->notes, &listing, &call->notes.own.sid, &error)) {
        log_warning("job %s is sent again, since there is no telling whether UVa has it: %s",
                    ticket->submission->job_id, error.text);
        call->notes.own.sid = 0;
    }
    uva_notes_write(&call->notes, ticket->notes);
    ticket->state = call->notes.own.sid ? TICKET_PENDING : TICKET_NEW;
    uva_listing_clear(&listing);
    uva_done(call);
}

static void on_feed_read(struct uva_call *call, const struct http_answer *answer)
{
    struct error error;
    int64_t newest_time;

    if (!uva_read_feed(answer->document, &newest_time, &error))
        uva_fail(call, "%s", error.text);
    else if (newest_time <= uva_latest_time(&call->notes))
        uva_done(call);
    else
        uva_request_api(call, on_candidates_listed, "subs-user/%" PRId64 "/%" PRId64,
                        call->uva->user_id, uva_search_start(&call->notes));
}

static void ask_feed(struct uva_call *call)
{
    uva_request_api(call, on_feed_read, "poll/0");
}

struct call *uva_find(struct judge *judge, struct ticket *ticket, outcome_fn *done, void *context)
{
    struct uva_call *call = uva_call_new(judge, ask_feed, done, context);

    call->ticket = ticket;
    call->notes = uva_notes_read(ticket->notes);
    return &call->base.call;
}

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

static void on_pending_listed(struct uva_call *call, const struct http_answer *answer)
{
    struct uva *uva = call->uva;
    struct uva_listing listing;
    struct error error;
    bool overdue = false, odd = false;

    if (!uva_read_listing(answer->document, &listing, &error)) {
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
    uva_request_api(call, on_pending_listed, "subs-user/%" PRId64 "/%" PRId64, call->uva->user_id,
                    oldest - 1);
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
