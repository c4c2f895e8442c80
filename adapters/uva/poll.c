/* One request covers every pending submission: the account's rows from the oldest of them on. */
#include <inttypes.h>
#include <sys/param.h>

#include "adapters/uva/call.h"
#include "adapters/uva/verdict.h"
#include "protocol/base/log.h"

/* An odd row may yet be put right, and a failure would have the submission sent again. So the
 * ticket waits, at worst until its timeout, and the log says why, once. */
static void note_oddity(const struct uva *uva, struct ticket *ticket, const struct uva_row *row,
                        const char *what, int64_t value)
{
    if (!json_has(ticket->memo, what))
        log_warning("backend %s: uHunt lists submission %" PRId64 " with the %s %" PRId64,
                    uva->setup->name, row->sid, what, value);
    json_set_int(ticket->memo, what, value);
}

static void grade(const struct uva *uva, struct ticket *ticket, const struct uva_memo *memo,
                  const struct uva_row *row)
{
    enum uva_progress progress = uva_progress(row->verdict);

    if (row->pid != memo->pid) {
        note_oddity(uva, ticket, row, "wrong problem", row->pid);
    } else if (progress == UVA_UNKNOWN) {
        note_oddity(uva, ticket, row, "unknown verdict", row->verdict);
    } else if (progress == UVA_ENDED) {
        uva_conclude(memo, row, ticket->submission->config, &ticket->result);
        ticket->state = TICKET_GRADED;
    }
}

static void on_listing(struct uva_call *call, const struct http_answer *answer)
{
    struct uva *uva = call->uva;
    struct uva_listing listing;
    struct error error;
    bool overdue = false;

    if (!uva_read_listing(&answer->body, &listing, &error)) {
        uva_fail(call, "%s", error.text);
        return;
    }
    for (size_t i = 0; i < call->ticket_count; i++) {
        struct ticket *ticket = call->tickets[i];
        struct uva_memo memo = uva_memo_read(ticket->memo);
        const struct uva_row *row = uva_listing_find(&listing, memo.own.sid);

        if (row)
            grade(uva, ticket, &memo, row);
        overdue |= ticket->state == TICKET_PENDING &&
                   answer->date_ms - memo.own.time * SECOND_MS >= uva->options->slow_poll_after_ms;
    }
    uva_listing_clear(&listing);
    uva->backend.poll_interval_ms =
        overdue ? uva->slow_poll_interval_ms : uva->options->poll_interval_ms;
    uva_done(call);
}

static void ask_listing(struct uva_call *call)
{
    int64_t oldest = INT64_MAX;

    for (size_t i = 0; i < call->ticket_count; i++) {
        int64_t sid = uva_memo_read(call->tickets[i]->memo).own.sid;

        oldest = MIN(oldest, sid);
    }
    uva_ask(call, on_listing, "subs-user/%" PRId64 "/%" PRId64, call->uva->user_id, oldest - 1);
}

struct call *uva_poll(struct backend *backend, struct ticket *const *tickets, size_t count,
                      bool *unfinished, outcome_fn *done, void *context)
{
    struct uva_call *call = uva_call_new(backend, ask_listing, done, context);

    *unfinished = false;
    call->tickets = tickets;
    call->ticket_count = count;
    return &call->call;
}
