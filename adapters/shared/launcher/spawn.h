/* Starts a task's process: confined, in a group of its own, and with nothing of the launcher's. */
#pragma once

#include <sys/types.h>

#include "adapters/shared/launcher/plan.h"

/* Comes first. Hides the launcher from its tasks, has it adopt their orphans, and closes the files
 * that the judge left open, such as its log or its connection to the gateway. */
void spawn_protect_launcher(void);

/* Only a build keeps its standard error. Returns once the program is running. One that cannot start
 * is the launcher's failure. */
pid_t spawn(const struct launcher_task *task, const char *folder, int output_fd);
