/* Takes jobs through their states. */
#pragma once

#include "gateway/jobs/job.h"

/* Takes on what a claim returned. For a job that is held already, it replaces the lease and keeps
 * the work. False if the document is no job. */
bool life_admit(struct jobs *jobs, json_object *document);

/* Carries on with a job from Redis, on its old lease. False if the record cannot be read. */
bool life_resume(struct jobs *jobs, const struct job_record *record);

/* Redis is back, perhaps empty: writes every job again. */
void life_write_back(struct jobs *jobs);

/* Redis is away: nothing waits for it any longer, except what must. */
void life_go_on_unsaved(struct jobs *jobs);

/* NULL if it is not held, or `id` is NULL. */
struct job *life_find_id(struct jobs *jobs, const char *id);

/* The job, if it is still held with this very token. */
struct job *life_find(struct jobs *jobs, struct lease lease);
