#include "gateway/pool/poller.h"

#include <utlist.h>

#include "gateway/pool/health.h"

struct watch {
    struct call call;
    struct poller *poller;
    struct ticket *ticket;
    bool asked; /* the poll under way is about it */
    bool is_wound_up;
    outcome_fn *done;
    void *context;
    struct watch *prev, *next;
};

struct poller {
    struct member *member;
    struct timer *timer;
    struct watch *watches;
    struct call *poll;
    struct ticket **asked;
    bool unfinished;
};

static void plan_poll(struct poller *poller)
{
    if (poller->watches && !poller->poll)
        timer_ensure(poller->timer, member_poll_pause_ms(poller->member));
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

/* False if none was over. */
static bool end_watches(struct poller *poller)
{
    struct watch *watch, *next;
    bool any_ended = false;

    DL_FOREACH_SAFE (poller->watches, watch, next) {
        watch->asked = false;
        if (watch->ticket->state != TICKET_PENDING || watch->is_wound_up) {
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
    struct member *member = poller->member;

    poller->poll = NULL;
    health_note_inquiry(member, outcome, why);
    end_watches(poller);
    if (poller->watches && outcome == OUTCOME_DONE && poller->unfinished)
        timer_set(poller->timer, 0);
    plan_poll(poller);
}

static void start_poll(void *context)
{
    struct poller *poller = context;
    struct judge *backend = poller->member->backend;
    struct watch *watch;
    size_t count = 0;

    /* A poll that was cancelled may have graded some. */
    if (end_watches(poller)) {
        timer_set(poller->timer, 0);
        return;
    }
    if (!poller->watches || !member_may_be_asked(poller->member)) {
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
        backend->calls->poll(backend, poller->asked, count, &poller->unfinished, on_polled, poller);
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

bool poller_wind_up(struct call *call)
{
    struct watch *watch = (struct watch *)call;

    watch->is_wound_up = watch->asked && watch->poller->poll;
    return watch->is_wound_up;
}

struct poller *poller_new(struct member *member)
{
    struct poller *poller = xcalloc(1, sizeof *poller);

    poller->member = member;
    poller->timer = timer_new(member->setup->loop, start_poll, poller);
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
