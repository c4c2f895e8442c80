/* Turns the end of a job's judging into what will be sent, and moves the job to staged. */
#pragma once

#include "gateway/jobs/job.h"

/* Moves the log and the details out of `result`. `facts` may be NULL. */
void staging_stage(struct job *job, struct result *result, json_object *facts);

void staging_fail(struct job *job, const char *reason);

/* The verdict and score, or the reason for a failure. */
void staging_describe(const struct staged *staged, struct error *text);
