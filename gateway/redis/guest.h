/* Lets a command send one job to a grader beside the running gateways. It waits for its turn like
 * any of their jobs, so that neither side takes the other's submission for its own. */
#pragma once

#include "gateway/evaluate/grader_attempt.h"

/* NULL if Redis cannot be reached, and so no gateway is sending either. It borrows its arguments.
 */
struct guest *guest_new(struct loop *loop, const struct config *config, const char *job_id);

/* Every call on it must be over or cancelled. NULL is allowed. */
void guest_free(struct guest *guest);

/* For the pool and for the evaluation. With NULL, they share nothing. */
const struct arbiter *guest_arbiter(const struct guest *guest);
struct ticket_store guest_tickets(struct guest *guest);
