/* Brings a staged result to the Server: the attachments side by side, then the report. Each step
 * is repeated until the Server takes or refuses it. */
#pragma once

#include "gateway/jobs/job.h"

enum delivery_end {
    DELIVERY_TAKEN,
    DELIVERY_REQUEUED, /* it was a failure, and the Server will deliver the job again */
    DELIVERY_REFUSED,
    DELIVERY_LEASE_LOST
};

typedef void delivery_done_fn(struct job *job, enum delivery_end end, const char *why);

/* It borrows the job's lease and staged result, so it must be cancelled before either changes. */
struct call *delivery_start(struct job *job, delivery_done_fn *done);
