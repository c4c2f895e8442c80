/* Keeps this instance and its backends in Redis, for dashboards and for the replicas. */
#pragma once

#include "gateway/daemon/parts.h"

NEVER_NULL struct publisher *publisher_new(struct daemon *daemon);

/* Only after redis_free(). */
void publisher_free(struct publisher *publisher);

/* Writes everything now. */
void publisher_beat(struct publisher *publisher);

/* Writes what has changed, in a moment. */
void publisher_note_change(struct publisher *publisher);

/* Removes this instance, and writes nothing more. */
void publisher_leave(struct publisher *publisher);
