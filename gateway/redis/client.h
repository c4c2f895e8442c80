/* Redis, for a command that runs beside the daemon. A client has a loop of its own, and each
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

/* The same, for a command that changes nothing. If a private Redis has stopped with its gateway,
 * the client gets a copy of it. */
struct redis_client *redis_client_open_to_look(const struct redis_config *config,
                                               const char *state_dir, struct error *error);

const char *redis_client_namespace(const struct redis_client *client);

/* NULL is allowed. */
void redis_client_close(struct redis_client *client);

json_object *redis_client_view(struct redis_client *client, const struct view *view,
                               struct error *error);

/* The events after `*cursor`, which moves on; see stream_await(). After a quiet while there are
 * none. */
json_object *redis_client_await_events(struct redis_client *client, char **cursor,
                                       struct error *error);

/* The caller frees `*message`. */
enum command_end redis_client_command(struct redis_client *client,
                                      const struct operator_command *command, char **message);

typedef json_object *redis_client_read_fn(const redisReply *reply);

/* The script is used up. */
json_object *redis_client_run(struct redis_client *client, struct script *script,
                              redis_client_read_fn *read, struct error *error);

/* The same for a plain command, which is used up too. The answer is as from reply_to_json(). */
json_object *redis_client_send(struct redis_client *client, struct string_list *command,
                               struct error *error);

/* How the configured Redis is set up, read on a client of its own. The result has each field of
 * INFO as a string, or none if INFO is denied. NULL if a gateway could not use this Redis at all.
 */
json_object *redis_inspect(const struct redis_config *config, struct error *error);
