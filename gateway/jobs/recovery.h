/* After a start, takes back from Redis the jobs of this instance and of dead ones. */
#pragma once

#include "gateway/jobs/job.h"

/* `complete` is false if Redis was lost on the way. Starting again is safe. */
typedef void recovery_done_fn(void *context, bool complete);

struct call *recovery_start(struct jobs *jobs, recovery_done_fn *done, void *context);
