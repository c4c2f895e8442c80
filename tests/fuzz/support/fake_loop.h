/* The loop, its timers and its workers, on one thread and with a clock that jumps to whatever is
 * due. Random bytes are zeros, so an input does the same every time. */
#pragma once

#include <stdbool.h>

#include "protocol/base/call.h"
#include "protocol/base/timer.h"

/* Sets the clock back. No timer may be left. */
void fake_loop_reset(void);

/* Fails if `*is_over` does not come true: nothing is due, or it goes on without end. */
void fake_loop_run_until(const bool *is_over);

/* Runs `work` on the next turn, unless it is cancelled. Either way `release` follows. */
struct call *fake_loop_defer(timer_fn *work, timer_fn *release, void *context);
