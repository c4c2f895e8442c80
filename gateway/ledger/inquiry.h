/* One read of Redis by a command that runs beside the daemon. */
#pragma once

#include "gateway/ledger/script.h"
#include "protocol/base/json.h"

typedef json_object *inquiry_read_fn(const redisReply *reply);

/* Runs a loop of its own until Redis has answered a script, which is used up, and whose reply must
 * start with the namespace's schema. `private_redis` may be NULL. NULL if Redis is away or holds
 * another layout. */
json_object *inquiry_make(const struct redis_config *config, struct private_redis *private_redis,
                          struct script *script, inquiry_read_fn *read, struct error *error);
