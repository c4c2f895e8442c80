/* The redis-server that the gateway runs for itself when none is configured. It listens only on a
 * Unix socket in `state_dir`, syncs every write, and outlives a crash of the gateway. */
#pragma once

#include "protocol/base/error.h"

/* The name of its program: redis-server, or valkey-server where only that is installed. */
char *private_redis_program(void);

/* NULL if its folder cannot be opened or, with `create`, made. */
struct private_redis *private_redis_open(const char *state_dir, bool create, struct error *error);

/* Starts the server, unless it is running. */
bool private_redis_ensure(struct private_redis *redis, struct error *error);

/* A name of the socket that is short enough to connect to, however long `state_dir` is. */
const char *private_redis_socket(const struct private_redis *redis);

/* Stops the server, whoever started it, and waits for it. */
void private_redis_stop(struct private_redis *redis);

/* NULL is allowed. */
void private_redis_close(struct private_redis *redis);
