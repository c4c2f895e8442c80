#include "protocol/base/timer.h"

#include <event2/event.h>
#include <sys/param.h>

struct timer {
    struct event *event;
    timer_fn *fire;
    void *context;
};

static void on_timeout(evutil_socket_t fd, short what, void *context)
{
    struct timer *timer = context;

    (void)fd;
    (void)what;
    timer->fire(timer->context);
}

struct timer *timer_new(struct loop *loop, timer_fn *fire, void *context)
{
    struct timer *timer = xcalloc(1, sizeof *timer);

    timer->event = allocated(evtimer_new(loop->events, on_timeout, timer));
    timer->fire = fire;
    timer->context = context;
    return timer;
}

void timer_make_urgent(struct timer *timer)
{
    event_priority_set(timer->event, 0);
}

void timer_set(struct timer *timer, int64_t delay_ms)
{
    int64_t ms = MAX(delay_ms, 0);

    evtimer_add(timer->event, &((struct timeval){ms / 1000, ms % 1000 * 1000}));
}

void timer_ensure(struct timer *timer, int64_t delay_ms)
{
    if (!timer_is_set(timer))
        timer_set(timer, delay_ms);
}

bool timer_is_set(const struct timer *timer)
{
    return evtimer_pending(timer->event, NULL);
}

void timer_stop(struct timer *timer)
{
    evtimer_del(timer->event);
}

void timer_free(struct timer *timer)
{
    if (!timer)
        return;
    event_free(timer->event);
    free(timer);
}
