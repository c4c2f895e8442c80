/* Lets a command take its steps one after another: the loop runs while it waits for each. SIGINT
 * and SIGTERM end that wait and every later one. */
#pragma once

#include "protocol/base/call.h"
#include "protocol/base/error.h"
#include "protocol/base/stop_signals.h"

struct foreground {
    struct loop *loop;
    struct stop_signals *signals;
    struct timer *alarm;
    struct call *call;
    bool interrupted;
};

void foreground_open(struct foreground *foreground);
void foreground_close(struct foreground *foreground);

/* Waits for a call whose `done` calls foreground_resume(). If the time runs out or a signal comes
 * first, it cancels the call and is false. */
bool foreground_await(struct foreground *foreground, struct call *call, int64_t limit_ms,
                      struct error *error);
void foreground_resume(struct foreground *foreground);

/* False after a signal. */
bool foreground_pause(struct foreground *foreground, int64_t ms, struct error *error);
