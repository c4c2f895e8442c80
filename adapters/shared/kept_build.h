/* A program's `build_path` (executor.h), for an adapter that has the build in a file of its own. */
#pragma once

#include "adapters/executor.h"

/* Gives the kept build a second name, so that the call does not mind if it is removed meanwhile.
 * False if there is none. */
bool kept_build_borrow(const struct program *program, const char *own_path);

/* It appears whole, and never replaces a build that another call is sending. If it cannot be kept,
 * the next call compiles again. */
void kept_build_store(const struct program *program, const char *own_path);
