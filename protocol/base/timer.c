#include "protocol/base/timer.h"

#include <event2/event.h>
#include <sys/param.h>

#include "protocol/base/clock.h"

/* A held job has several timers and most are not set, so the large part exists only meanwhile. */
struct timer {
    struct event_base *events;
    struct event *event; /* NULL unless it is set */
    timer_fn *fire;
    void *context;
    bool is_urgent;
};

static void on_timeout(evutil_socket_t fd, short what, void *context)
{
    struct timer *timer = context;

    (void)fd;
    (void)what;
    timer_stop(timer);
    timer->fire(timer->context);
}

struct timer *timer_new(struct loop *loop, timer_fn *fire, void *context)
{
    struct timer *timer = xcalloc(1, sizeof *timer);

    *timer = (struct timer){.events = loop->events, .fire = fire, .context = context};
    return timer;
}

void timer_make_urgent(struct timer *timer)
{
    timer->is_urgent = true;
}

void timer_set(struct timer *timer, int64_t delay_ms)
{
    int64_t ms = MAX(delay_ms, 0);

    if (!timer->event)
        timer->event = allocated(evtimer_new(timer->events, on_timeout, timer));
    if (timer->is_urgent)
        event_priority_set(timer->event, 0);
    evtimer_add(timer->event, &((struct timeval){ms / 1000, ms % 1000 * 1000}));
}

void timer_set_aligned(struct timer *timer, int64_t period_ms)
{
    timer_set(timer, period_ms - clock_steady_ms() % period_ms);
}

void timer_ensure(struct timer *timer, int64_t delay_ms)
{
    if (!timer_is_set(timer))
        timer_set(timer, delay_ms);
}

bool timer_is_set(const struct timer *timer)
{
    return timer->event != NULL;
}

void timer_stop(struct timer *timer)
{
    if (timer->event)
        event_free(timer->event);
    timer->event = NULL;
}

void timer_free(struct timer *timer)
{
    if (timer)
        timer_stop(timer);
    free(timer);
}
