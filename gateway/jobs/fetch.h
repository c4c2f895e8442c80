/* Fetches a job's source and package side by side. An outage is waited out for as long as it lasts.
 */
#pragma once

#include "gateway/jobs/job.h"

enum fetch_end {
    FETCH_DONE, /* the job has its `folder`, `source_path` and `package` */
    FETCH_FAILED,
    FETCH_LEASE_LOST,
};

typedef void fetch_done_fn(struct job *job, enum fetch_end end, const char *why);

struct call *fetch_start(struct job *job, fetch_done_fn *done);

/* The name under which a submitted file is stored: its own if that is harmless. */
const char *fetch_safe_name(const char *file_name);
