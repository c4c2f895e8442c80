#include "gateway/cli/waiter.h"

#include "protocol/base/clock.h"

static void on_time_up(void *context)
{
    loop_stop(((struct waiter *)context)->loop);
}

static void on_interrupted(void *context)
{
    struct waiter *waiter = context;

    waiter->interrupted = true;
    loop_stop(waiter->loop);
}

void waiter_open(struct waiter *waiter)
{
    *waiter = (struct waiter){.loop = loop_new()};
    waiter->signals = stop_signals_new(waiter->loop, on_interrupted, waiter);
    waiter->alarm = timer_new(waiter->loop, on_time_up, waiter);
}

void waiter_close(struct waiter *waiter)
{
    timer_free(waiter->alarm);
    stop_signals_free(waiter->signals);
    loop_free(waiter->loop);
}

bool waiter_pause(struct waiter *waiter, int64_t ms, struct error *error)
{
    timer_set(waiter->alarm, ms);
    while (timer_is_set(waiter->alarm) && !waiter->interrupted)
        loop_run(waiter->loop);
    return !waiter->interrupted || error_set(error, "interrupted");
}

bool waiter_await(struct waiter *waiter, struct call *call, int64_t limit_ms, struct error *error)
{
    waiter->call = call;
    bool ok = waiter_pause(waiter, limit_ms, error);

    if (ok && waiter->call)
        ok = error_set(error, "no answer in %s", clock_format_duration(limit_ms).text);
    call_cancel(&waiter->call);
    return ok;
}

void waiter_resume(struct waiter *waiter)
{
    waiter->call = NULL;
    timer_stop(waiter->alarm);
    loop_stop(waiter->loop);
}
