/* Looks for a job's run by its marker. ejudge stores a second run with the same marker as gladly as
 * the first, so every submit follows such a look. */
#include "adapters/ejudge/runs.h"

struct search {
    struct judge_call base;
    struct ticket *ticket;
};

/* A request that the gateway has lost sight of can still be on its way through the web server. So
 * a run is surely absent only if it is missed twice, `settle` apart. The notes may move to another
 * machine, so this goes by ejudge's clock, whose whole seconds cost one more. */
static void note_miss(struct ticket *ticket, int64_t now, int64_t settle_ms)
{
    int64_t first;

    if (!json_member_int(ticket->notes, "missedAt", &first) || first < 0 || first > now) {
        json_set_int(ticket->notes, "missedAt", now);
    } else if (now - first > (settle_ms + SECOND_MS - 1) / SECOND_MS) {
        json_object_object_del(ticket->notes, "missedAt");
        ticket->state = TICKET_NEW;
    }
}

static void on_looked(void *context, const struct http_answer *answer)
{
    struct search *search = context;
    struct ticket *ticket = search->ticket;
    struct run_list list;
    struct error error;
    enum outcome outcome = runs_receive(&search->base, answer, &list, &error);

    if (outcome == OUTCOME_DONE) {
        const struct ejudge_run *run = runs_find(&list, ticket);

        if (run) {
            json_object_object_del(ticket->notes, "missedAt");
            runs_remember(ticket, run->id);
        } else if (list.count > 0) {
            error_set(&error, "asked for one marker, ejudge listed runs that lack it");
            outcome = OUTCOME_FAILED;
        } else if (ticket->state == TICKET_IN_DOUBT) {
            note_miss(ticket, list.judge_seconds, ejudge_of(&search->base)->options->settle_ms);
        }
    }
    judge_call_end(&search->base, outcome, error.text);
}

struct call *ejudge_find(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                         void *context)
{
    struct search *search = ejudge_chain_new(sizeof *search, judge, done, context);

    search->ticket = ticket;
    runs_request(&search->base, runs_filter_marked(ticket_marker(ticket)), on_looked);
    return &search->base.call;
}
