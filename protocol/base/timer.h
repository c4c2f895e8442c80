/* A one-shot timer. Its callback may set it again, or free it. */
#pragma once

#include <stdbool.h>

#include "protocol/base/loop.h"

typedef void timer_fn(void *context);

NEVER_NULL struct timer *timer_new(struct loop *loop, timer_fn *fire, void *context);

/* When it is due, it fires before all else that is. */
void timer_make_urgent(struct timer *timer);

/* Replaces an earlier setting. 0 means the next turn of the loop. */
void timer_set(struct timer *timer, int64_t delay_ms);

/* Sets it for the next multiple of the period, so that periodic work shares one waking. */
void timer_set_aligned(struct timer *timer, int64_t period_ms);

/* Like timer_set(), but an earlier setting stands. */
void timer_ensure(struct timer *timer, int64_t delay_ms);

bool timer_is_set(const struct timer *timer);
void timer_stop(struct timer *timer);

/* NULL is allowed. */
void timer_free(struct timer *timer);
