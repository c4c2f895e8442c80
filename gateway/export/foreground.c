#include "gateway/export/foreground.h"

#include "protocol/base/clock.h"

static void on_alarm(void *context)
{
    loop_stop(((struct foreground *)context)->loop);
}

static void on_interrupt(void *context)
{
    struct foreground *foreground = context;

    foreground->interrupted = true;
    loop_stop(foreground->loop);
}

void foreground_open(struct foreground *foreground)
{
    *foreground = (struct foreground){.loop = loop_new()};
    foreground->signals = stop_signals_new(foreground->loop, on_interrupt, foreground);
    foreground->alarm = timer_new(foreground->loop, on_alarm, foreground);
}

void foreground_close(struct foreground *foreground)
{
    timer_free(foreground->alarm);
    stop_signals_free(foreground->signals);
    loop_free(foreground->loop);
}

bool foreground_pause(struct foreground *foreground, int64_t ms, struct error *error)
{
    timer_set(foreground->alarm, ms);
    while (timer_is_set(foreground->alarm) && !foreground->interrupted)
        loop_run(foreground->loop);
    return !foreground->interrupted || error_set(error, "interrupted");
}

bool foreground_await(struct foreground *foreground, struct call *call, int64_t limit_ms,
                      struct error *error)
{
    foreground->call = call;
    bool ok = foreground_pause(foreground, limit_ms, error);

    if (ok && foreground->call)
        ok = error_set(error, "no answer in %s", clock_format_duration(limit_ms).text);
    call_cancel(&foreground->call);
    return ok;
}

void foreground_resume(struct foreground *foreground)
{
    foreground->call = NULL;
    timer_stop(foreground->alarm);
    loop_stop(foreground->loop);
}
