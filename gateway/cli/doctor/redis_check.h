/* Whether Redis would keep what the gateway gives it. */
#pragma once

#include "gateway/config/config.h"

/* Runs a loop of its own, and gives {private, usable, master?, version?, persistence?,
 * evictionPolicy?}. A private Redis is not started. */
json_object *redis_check(const struct redis_config *config, json_object *findings);
