/* The `redis` section. */
#pragma once

#include "gateway/config/entry.h"

void redis_config_read(const struct config_entry *section, struct redis_config *redis);
void redis_config_clear(struct redis_config *redis);
