/* The routes that go through Redis, and so cover every replica: views and commands.
 *
 * They share the link that jobs are written on. Views are therefore of bounded size and take turns,
 * so that a job's write never waits behind more than one. */
#pragma once

#include "gateway/redis/commands.h"
#include "gateway/redis/redis.h"
#include "gateway/redis/views.h"
#include "gateway/web/listener.h"

NEVER_NULL struct api *api_new(struct loop *loop);

/* Every exchange must be over. */
void api_free(struct api *api);

/* Each answers the exchange, now or later. `subject` is a job or a backend, or NULL. */
void api_show(struct api *api, struct redis *redis, struct web_exchange *exchange,
              enum view_kind kind, const char *subject);
void api_command(struct api *api, struct redis *redis, struct web_exchange *exchange,
                 enum command_action action, const char *subject);
