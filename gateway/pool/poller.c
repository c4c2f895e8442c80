#include "gateway/pool/poller.h"

#include <utlist.h>

#include "protocol/base/timer.h"

struct watch {
    struct call call;
    struct poller *poller;
    struct ticket *ticket;
    bool asked; /* the poll under way is about it */
    outcome_fn *done;
    void *context;
    struct watch *prev, *next;
};

struct poller {
    struct backend *backend;
    struct timer *timer;
    struct watch *watches;
    struct call *poll;
    struct ticket **asked;
    bool unfinished;
};

static void plan_poll(struct poller *poller)
{
    if (poller->watches && !poller->poll)
        timer_ensure(poller->timer, poller->backend->poll_interval_ms);
}

static void watch_free(struct call *call)
{
    struct watch *watch = (struct watch *)call;
    struct poller *poller = watch->poller;

    /* The adapter has borrowed this ticket, so the others must be asked about again. */
    if (watch->asked)
        call_cancel(&poller->poll);
    DL_DELETE(poller->watches, watch);
    free(watch);
    plan_poll(poller);
}

static void on_polled(void *context, enum outcome outcome, const char *why)
{
    struct poller *poller = context;
    struct watch *watch, *next;

    poller->poll = NULL;
    DL_FOREACH_SAFE (poller->watches, watch, next) {
        bool moved = watch->ticket->state != TICKET_PENDING;
        bool failed = watch->asked && outcome != OUTCOME_DONE && outcome != OUTCOME_BUSY;

        watch->asked = false;
        if (moved || failed) {
            watch->done(watch->context, moved ? OUTCOME_DONE : OUTCOME_FAILED, moved ? NULL : why);
            watch_free(&watch->call);
        }
    }
    plan_poll(poller);
}

static void start_poll(void *context)
{
    struct poller *poller = context;
    struct watch *watch;
    size_t count;

    DL_COUNT(poller->watches, watch, count);
    if (count == 0)
        return;
    poller->asked = xreallocarray(poller->asked, count, sizeof(struct ticket *));
    count = 0;
    DL_FOREACH (poller->watches, watch) {
        watch->asked = true;
        poller->asked[count++] = watch->ticket;
    }
    poller->poll = poller->backend->calls->poll(poller->backend, poller->asked, count,
                                                &poller->unfinished, on_polled, poller);
}

struct call *poller_watch(struct poller *poller, struct ticket *ticket, outcome_fn *done,
                          void *context)
{
    struct watch *watch = xcalloc(1, sizeof *watch);

    *watch = (struct watch){
        .call = {watch_free}, .poller = poller, .ticket = ticket, .done = done, .context = context};
    DL_APPEND(poller->watches, watch);
    plan_poll(poller);
    return &watch->call;
}

struct poller *poller_new(struct loop *loop, struct backend *backend)
{
    struct poller *poller = xcalloc(1, sizeof *poller);

    poller->backend = backend;
    poller->timer = timer_new(loop, start_poll, poller);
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
