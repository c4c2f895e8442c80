/* Asks a grader about all its pending tickets in one call, at the grader's own interval, and only
 * while it is up. A poll that fails is the backend's trouble: the tickets wait. */
#pragma once

#include "gateway/pool/health.h"

NEVER_NULL struct poller *poller_new(const struct backend_context *context, struct health *health);

/* Every watch must be over or cancelled. NULL is allowed. */
void poller_free(struct poller *poller);

/* Before the next poll, or the next search for a ticket. */
int64_t poller_interval_ms(const struct poller *poller);

/* Ends, always as OUTCOME_DONE, when the ticket is no longer pending. */
struct call *poller_watch(struct poller *poller, struct ticket *ticket, outcome_fn *done,
                          void *context);

/* Lets a watch end with the poll under way, even if its ticket is then still pending: to cancel it
 * would cost all the others that poll. False, with nothing changed, if no poll is about it. */
bool poller_wind_up(struct call *watch);
