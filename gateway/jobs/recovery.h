/* Takes up the jobs that Redis says are this gateway's and that it does not hold: its own from
 * before a restart, those of a replica that has died, and those that one has handed to it. */
#pragma once

#include "gateway/jobs/job.h"

/* It is not `complete` if Redis was lost on the way. */
typedef void recovery_done_fn(void *context, bool complete, size_t resumed);

struct call *recovery_start(struct jobs *jobs, struct adoption adoption, recovery_done_fn *done,
                            void *context);
