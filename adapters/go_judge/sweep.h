/* One pass over the judge's files. */
#pragma once

#include "adapters/go_judge/go_judge.h"

typedef bool litter_fn(void *context, const char *name);

/* Lists them, and deletes those whose name `is_litter`. */
struct call *sweep_start(struct loop *loop, const struct endpoint *endpoint, litter_fn *is_litter,
                         outcome_fn *done, void *context);
