/* Carries out a plan's build and its runs. Each has a folder with its own files and no others. */
#pragma once

#include "adapters/shared/launcher/plan.h"

/* Fills in all of `record` but its length, and writes the compiler's messages to `messages_fd`.
 * True if it left a program, which the plan then has. */
bool task_build(struct launcher_plan *plan, int messages_fd, struct record *record);

/* Writes the output to `output_fd`. The record lacks its length and its digest. */
struct record task_run(const struct launcher_plan *plan, const struct launcher_task *task,
                       int output_fd);
