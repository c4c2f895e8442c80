/* Redis, for a command that runs beside the daemon. An inquiry has a loop of its own, and each
 * function runs it until Redis has answered. One that fails says why, and the next connects again.
 * Nothing is created in `state_dir`. */
#pragma once

#include "gateway/redis/commands.h"
#include "gateway/redis/script.h"
#include "gateway/redis/views.h"

/* `state_dir` is where to find a private Redis, if `config` names no other. NULL if Redis is away
 * or holds another layout. */
struct redis_client *redis_client_open(const struct redis_config *config, const char *state_dir,
                                       struct error *error);

/* NULL is allowed. */
void redis_client_close(struct redis_client *client);

json_object *redis_client_view(struct redis_client *client, const struct view *view,
                               struct error *error);

/* The events after `*cursor`, which moves on; see watch.h. After a quiet while there are none. */
json_object *redis_client_await_events(struct redis_client *client, char **cursor,
                                       struct error *error);

/* The caller frees `*message`. */
enum order_end redis_client_order(struct redis_client *client, const struct order *order,
                                  char **message);

typedef json_object *redis_client_read_fn(const redisReply *reply);

/* The script is used up. */
json_object *redis_client_run(struct redis_client *client, struct script *script,
                              redis_client_read_fn *read, struct error *error);
