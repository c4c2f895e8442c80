/* While any ticket is watched, the grader is polled for all of them at once. A ticket that has its
 * result ends its watch.
 *
 * When something goes wrong:
 * - A poll that fails is reported to the backend's health, and the tickets wait for the next.
 * - Dropping a ticket cancels a poll that has borrowed it. */
#include "gateway/pool/poller.h"

#include <utlist.h>

#include "protocol/base/timer.h"

struct ticket_watch {
    struct call call;
    struct poller *poller;
    struct ticket *ticket;
    bool asked; /* the poll under way is about it */
    bool is_last_poll;
    outcome_fn *done;
    void *context;
    struct ticket_watch *prev, *next;
};

struct poller {
    const struct backend_context *backend;
    struct health *health;
    struct timer *timer;
    struct ticket_watch *watches;
    struct call *poll;
    struct ticket **asked;
    bool unfinished;
};

int64_t poller_interval_ms(const struct poller *poller)
{
    const struct judge *judge = poller->backend->judge;
    /* A judge that rations submissions is polled no more often for there being replicas. */
    int64_t sharers = judge->submit_interval_ms ? poller->backend->arbiter->replicas : 1;

    return MAX(judge->poll_interval_ms * sharers, judge_quiet_ms(judge));
}

static void plan_poll(struct poller *poller)
{
    if (poller->watches && !poller->poll)
        timer_ensure(poller->timer, poller_interval_ms(poller));
}

static void watch_free(struct call *call)
{
    struct ticket_watch *watch = (struct ticket_watch *)call;
    struct poller *poller = watch->poller;

    /* The adapter has borrowed this ticket, so the others must be asked about again. */
    if (watch->asked)
        call_cancel(&poller->poll);
    DL_DELETE(poller->watches, watch);
    free(watch);
    plan_poll(poller);
}

/* False if none was over. */
static bool end_watches(struct poller *poller)
{
    struct ticket_watch *watch, *next;
    bool any_ended = false;

    DL_FOREACH_SAFE (poller->watches, watch, next) {
        watch->asked = false;
        if (watch->ticket->state != TICKET_PENDING || watch->is_last_poll) {
            DL_DELETE(poller->watches, watch);
            watch->done(watch->context, OUTCOME_DONE, NULL);
            free(watch);
            any_ended = true;
        }
    }
    return any_ended;
}

static void on_polled(void *context, enum outcome outcome, const char *why)
{
    struct poller *poller = context;

    poller->poll = NULL;
    health_note_poll(poller->health, outcome, why);
    end_watches(poller);
    if (poller->watches && outcome == OUTCOME_DONE && poller->unfinished)
        timer_set(poller->timer, 0);
    plan_poll(poller);
}

static void start_poll(void *context)
{
    struct poller *poller = context;
    struct judge *judge = poller->backend->judge;
    struct ticket_watch *watch;
    size_t count = 0;

    /* A poll that was cancelled may have graded some. */
    if (end_watches(poller)) {
        timer_set(poller->timer, 0);
        return;
    }
    if (!poller->watches || !health_allows_calls(poller->health)) {
        plan_poll(poller);
        return;
    }
    DL_COUNT(poller->watches, watch, count);
    poller->asked = xreallocarray(poller->asked, count, sizeof(struct ticket *));
    count = 0;
    DL_FOREACH (poller->watches, watch) {
        watch->asked = true;
        poller->asked[count++] = watch->ticket;
    }
    timer_stop(poller->timer);
    poller->unfinished = false;
    poller->poll =
        judge->calls->poll(judge, poller->asked, count, &poller->unfinished, on_polled, poller);
}

struct call *poller_watch(struct poller *poller, struct ticket *ticket, outcome_fn *done,
                          void *context)
{
    struct ticket_watch *watch = xcalloc(1, sizeof *watch);

    *watch = (struct ticket_watch){
        .call = {watch_free}, .poller = poller, .ticket = ticket, .done = done, .context = context};
    DL_APPEND(poller->watches, watch);
    plan_poll(poller);
    return &watch->call;
}

bool poller_wind_up(struct call *call)
{
    struct ticket_watch *watch = (struct ticket_watch *)call;

    watch->is_last_poll = watch->asked && watch->poller->poll;
    return watch->is_last_poll;
}

struct poller *poller_new(const struct backend_context *context, struct health *health)
{
    struct poller *poller = xcalloc(1, sizeof *poller);

    poller->backend = context;
    poller->health = health;
    poller->timer = timer_new(context->loop, start_poll, poller);
    return poller;
}

void poller_free(struct poller *poller)
{
    if (!poller)
        return;
    timer_free(poller->timer);
    free(poller->asked);
    free(poller);
}
