/* Lets a command take its steps one after another: the loop runs while it waits for each. SIGINT
 * and SIGTERM end that wait and every later one. */
#pragma once

#include "protocol/base/call.h"
#include "protocol/base/error.h"
#include "protocol/base/stop_signals.h"

struct waiter {
    struct loop *loop;
    struct stop_signals *signals;
    struct timer *alarm;
    struct call *call;
    bool interrupted;
};

void waiter_open(struct waiter *waiter);
void waiter_close(struct waiter *waiter);

/* Waits for a call whose `done` calls waiter_resume(). If the time runs out or a signal comes
 * first, it cancels the call and is false. */
bool waiter_await(struct waiter *waiter, struct call *call, int64_t limit_ms, struct error *error);
void waiter_resume(struct waiter *waiter);

/* False after a signal. */
bool waiter_pause(struct waiter *waiter, int64_t ms, struct error *error);
