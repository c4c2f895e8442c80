/* Starts a task's process: confined, in a group of its own, and with nothing of the launcher's. */
#pragma once

#include <sys/types.h>

#include "adapters/shared/launcher/plan.h"

/* Only a build keeps its standard error. Returns once the program is running. One that cannot start
 * is the launcher's failure. */
pid_t spawn(const struct task *task, const char *folder, int output_fd);
