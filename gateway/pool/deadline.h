/* A timer for a judge's answer. If it ran out while this process was frozen, the answer may be
 * there unread, so the judge gets a moment more. The functions are those of a timer. */
#pragma once

#include "protocol/base/timer.h"

NEVER_NULL struct deadline *deadline_new(struct loop *loop, timer_fn *passed, void *context);
void deadline_set(struct deadline *deadline, int64_t ms);
void deadline_stop(struct deadline *deadline);
void deadline_free(struct deadline *deadline);
