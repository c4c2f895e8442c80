/* Asks a grader about all its pending tickets in one call, at the grader's own interval. */
#pragma once

#include "adapters/adapter.h"

NEVER_NULL struct poller *poller_new(struct loop *loop, struct backend *backend);

/* Every watch must be over or cancelled. NULL is allowed. */
void poller_free(struct poller *poller);

/* Ends when the ticket is no longer pending, or with the failure of a poll that asked about it. */
struct call *poller_watch(struct poller *poller, struct ticket *ticket, outcome_fn *done,
                          void *context);
