#include "protocol/base/stop_signals.h"

#include <event2/event.h>
#include <signal.h>

static const int numbers[] = {SIGTERM, SIGINT};

struct stop_signals {
    struct event *events[COUNT_OF(numbers)];
    struct event *hangup_event;
    timer_fn *stop;
    timer_fn *hangup;
    void *context;
};

static void on_signal(evutil_socket_t number, short what, void *context)
{
    struct stop_signals *signals = context;

    (void)what;
    (number == SIGHUP ? signals->hangup : signals->stop)(signals->context);
}

struct stop_signals *stop_signals_new(struct loop *loop, timer_fn *stop, void *context)
{
    struct stop_signals *signals = xcalloc(1, sizeof *signals);

    signals->stop = stop;
    signals->context = context;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        signals->events[i] = allocated(evsignal_new(loop->events, numbers[i], on_signal, signals));
        event_add(signals->events[i], NULL);
    }
    return signals;
}

void stop_signals_on_hangup(struct stop_signals *signals, timer_fn *hangup)
{
    struct event_base *base = event_get_base(signals->events[0]);

    signals->hangup = hangup;
    signals->hangup_event = allocated(evsignal_new(base, SIGHUP, on_signal, signals));
    event_add(signals->hangup_event, NULL);
}

void stop_signals_free(struct stop_signals *signals)
{
    if (signals->hangup_event)
        event_free(signals->hangup_event);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        event_free(signals->events[i]);
    free(signals);
}
