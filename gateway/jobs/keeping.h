/* Keeps a job's record in Redis up to date. Writes are sent at once and not waited for; whenever
 * none is left unanswered, or Redis is away, the job's `settled` timer is set. */
#pragma once

#include "gateway/jobs/job.h"

/* `reason` makes the write an event too, and may be NULL. */
void keeping_save(struct job *job, const char *reason);

/* The job has a new result, which replaces any that Redis has, read or not. */
void keeping_note_staged(struct keeping *keeping);

/* Whether Redis has confirmed the job as it is now. */
bool keeping_is_safe(const struct job *job);

/* Whether there is nothing to wait for: it is safe, or Redis is away and no replica can adopt it.
 */
bool keeping_is_settled(const struct job *job);

void keeping_clear(struct keeping *keeping);
