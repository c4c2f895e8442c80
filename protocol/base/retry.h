/* Pauses between tries: they double up to a ceiling, with jitter so that callers spread out. */
#pragma once

#include <stdint.h>

#include "protocol/base/call.h"
#include "protocol/base/timer.h"

struct backoff {
    int64_t first_ms;
    int64_t ceiling_ms;
    int64_t current_ms; /* 0 before the first pause */
};

/* For what should be noticed within five seconds of its return. */
#define BACKOFF_QUICK ((struct backoff){.first_ms = 200, .ceiling_ms = 4000})

/* The next pause. `at_least_ms`, such as a Retry-After, can only lengthen it. */
int64_t backoff_next(struct backoff *backoff, int64_t at_least_ms);
void backoff_reset(struct backoff *backoff);

/* Something that is tried until it works: the call under way, or the pause before the next one. */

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
