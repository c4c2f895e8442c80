/* A call whose outcome is known at its start. */
#pragma once

#include "adapters/adapter.h"

/* Tells `done` on the next turn of the loop. `why` is copied. */
NEVER_NULL struct call *outcome_later(struct loop *loop, enum outcome outcome, const char *why,
                                      outcome_fn *done, void *context);
