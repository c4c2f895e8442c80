/* How the configured Redis is set up, read without writing anything. */
#pragma once

#include "gateway/config/config.h"

/* Runs a loop of its own until Redis has answered. The result has each field of INFO as a string,
 * or none if INFO is denied. NULL if a gateway could not use this Redis at all. */
json_object *redis_inspect(const struct redis_config *config, struct error *error);
