/* The loop, its timers and its workers, on one thread and with a clock that jumps to whatever is
 * due. Random numbers come from a seed, so a run does the same every time. */
#pragma once

#include <stdbool.h>

#include "protocol/base/call.h"
#include "protocol/base/timer.h"

/* Declares `fake_NAME`, which the linker puts in place of NAME if CMakeLists.txt lists it. */
#define FAKE(name) __typeof__(name) fake_##name __asm__("__wrap_" #name)

/* Sets the clock back, and the seed. No timer may be left. */
void fake_loop_reset(uint64_t seed);

/* A number below `bound`. */
uint32_t fake_random(uint32_t bound);

/* Fails if `*is_over` does not come true: nothing is due, or it goes on without end. */
void fake_loop_run_until(const bool *is_over);

/* Fails if the loop spins without the clock moving. */
void fake_loop_run_for(int64_t ms);

/* Moves the clock while nothing runs, as when the process is stopped. */
void fake_loop_freeze(int64_t ms);

/* Runs `work` after a delay, unless it is cancelled. Either way `release` follows. */
struct call *fake_loop_defer(int64_t delay_ms, timer_fn *work, timer_fn *release, void *context);
