/* Copies of judged jobs for the backends with `shadow: true`. Their results are only compared. */
#pragma once

#include "gateway/jobs/job.h"

/* For a job that a backend has just given a verdict, and that still has its files. */
void shadows_copy_job(const struct job *job, const struct result *result);

/* Drops the copies under way. */
void shadows_clear(struct jobs *jobs);

bool shadows_is_copy(const char *job_id);
