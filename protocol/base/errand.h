/* Something that is tried until it works: the call under way, or the pause before the next one. */
#pragma once

#include "protocol/base/backoff.h"
#include "protocol/base/call.h"
#include "protocol/base/timer.h"

struct errand {
    struct call *call; /* `attempt` sets it, and the call's `done` forgets it */
    struct timer *timer;
    struct backoff backoff;
};

void errand_init(struct errand *errand, struct loop *loop, timer_fn *attempt, void *context);

/* Makes an attempt on the next turn of the loop, unless one is under way or planned. */
void errand_start(struct errand *errand);

/* Plans an attempt after the next pause, which is at least as long as given. */
void errand_retry(struct errand *errand, int64_t at_least_ms);

bool errand_is_active(const struct errand *errand);

/* Cancels what is under way or planned. The next pause is a short one again. */
void errand_stop(struct errand *errand);

void errand_destroy(struct errand *errand);
