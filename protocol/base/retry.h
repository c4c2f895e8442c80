/* Something that is tried until it works: the call under way, or the pause before the next one. */
#pragma once

#include "protocol/base/backoff.h"
#include "protocol/base/call.h"
#include "protocol/base/timer.h"

struct retry {
    struct call *call; /* `attempt` sets it, and the call's `done` forgets it */
    struct timer *timer;
    struct backoff backoff;
};

void retry_init(struct retry *retry, struct loop *loop, timer_fn *attempt, void *context);

/* Makes an attempt on the next turn of the loop, unless one is under way or planned. */
void retry_start(struct retry *retry);

/* Plans an attempt after the next pause, which is at least as long as given. */
void retry_later(struct retry *retry, int64_t at_least_ms);

bool retry_is_active(const struct retry *retry);

/* Cancels what is under way or planned. The next pause is a short one again. */
void retry_stop(struct retry *retry);

void retry_destroy(struct retry *retry);
