/* Compares a run's output with a test's, off the loop, and then removes it. */
#pragma once

#include "protocol/base/call.h"
#include "protocol/base/loop.h"
#include "protocol/problem/compare.h"
#include "protocol/problem/package.h"

/* `trouble` is NULL unless a file could not be read. */
typedef void compared_fn(void *context, const struct comparison *comparison, const char *trouble);

struct call *comparing_start(struct loop *loop, const char *output_path,
                             const struct package *package, size_t test, compared_fn *done,
                             void *context);
