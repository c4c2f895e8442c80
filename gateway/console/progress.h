/* How far a long command has come, on standard error: a bar on a terminal, and otherwise a line of
 * the log for each step. */
#pragma once

#include <stddef.h>

/* Before each step. */
void progress_show(size_t done, size_t total, const char *label);

/* Before anything else is printed. */
void progress_erase(void);
