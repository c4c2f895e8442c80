/* Nothing is concluded until uHunt's feed of everybody's submissions shows one that is later than
 * this one can be. Until then, a missing row may be on its way, and a single one may get a twin. */
#include <inttypes.h>

#include "adapters/uva/call.h"
#include "adapters/uva/inference.h"
#include "protocol/base/log.h"

static void on_listing(struct uva_call *call, const struct http_answer *answer)
{
    struct ticket *ticket = call->ticket;
    struct uva_listing listing;
    struct error error;

    if (!uva_read_listing(&answer->body, &listing, &error)) {
        uva_fail(call, "%s", error.text);
        return;
    }
    if (!uva_infer(&call->notes, &listing, &call->notes.own.sid, &error)) {
        log_warning("job %s is sent again, since there is no telling whether UVa has it: %s",
                    ticket->submission->job_id, error.text);
        call->notes.own.sid = 0;
    }
    uva_notes_write(&call->notes, ticket->notes);
    ticket->state = call->notes.own.sid ? TICKET_PENDING : TICKET_NEW;
    uva_listing_clear(&listing);
    uva_done(call);
}

static void on_feed(struct uva_call *call, const struct http_answer *answer)
{
    struct error error;
    int64_t newest_time;

    if (!uva_read_feed(&answer->body, &newest_time, &error))
        uva_fail(call, "%s", error.text);
    else if (newest_time <= uva_latest_time(&call->notes))
        uva_done(call);
    else
        uva_ask(call, on_listing, "subs-user/%" PRId64 "/%" PRId64, call->uva->user_id,
                uva_search_start(&call->notes));
}

static void ask_feed(struct uva_call *call)
{
    uva_ask(call, on_feed, "poll/0");
}

struct call *uva_find(struct judge *judge, struct ticket *ticket, outcome_fn *done, void *context)
{
    struct uva_call *call = uva_call_new(judge, ask_feed, done, context);

    call->ticket = ticket;
    call->notes = uva_notes_read(ticket->notes);
    return &call->base.call;
}
