/* Carries out a plan's build. */
#pragma once

#include "adapters/shared/launcher/plan.h"

/* Fills in all of `record` but its length, and writes the compiler's messages to `messages_fd`.
 * True if it left a program, which the plan then has. */
bool build_program(struct plan *plan, int messages_fd, struct record *record);
