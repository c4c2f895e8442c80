/* Keeps one task within its limits, and measures it. */
#pragma once

#include "adapters/shared/launcher/plan.h"

int64_t watch_clock_ms(void);

/* Copies what the task writes to `output_fd`, up to its limit. When this returns, none of its
 * processes is left. The record lacks its kind and its sizes. */
struct record watch_task(const struct launcher_task *task, const char *folder, int output_fd);
