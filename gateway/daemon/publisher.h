/* Shows this instance and its backends in Redis: soon after a change, and at every beat. */
#pragma once

#include "gateway/jobs/job.h"

NEVER_NULL struct publisher *publisher_new(const struct jobs *jobs);
void publisher_free(struct publisher *publisher);

/* Writes all of it now. */
void publisher_beat(struct publisher *publisher);

void publisher_note_change(struct publisher *publisher);

/* Withdraws the instance, and writes nothing more. */
void publisher_leave(struct publisher *publisher);
