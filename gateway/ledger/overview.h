/* The state of the pool, read from Redis by a command that runs beside the daemon. */
#pragma once

#include "gateway/config/config.h"

/* Runs a loop of its own until Redis has answered. The result has `instances` and `backends`, which
 * are arrays of their hashes, `heldJobs`, and perhaps `fingerprint`. NULL if Redis is away. */
json_object *overview_read(const struct config *config, struct error *error);
