/* The redis-server that the gateway runs for itself when none is configured. It listens only on a
 * Unix socket in `state_dir`, syncs every write, and outlives a crash of the gateway. */
#pragma once

#include "protocol/base/child.h"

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

/* The most history that it may keep, in bytes, so that this machine has room for all else. */
int64_t private_redis_room(const struct private_redis *redis);

/* Whether it has data, and no server that serves them. */
bool private_redis_is_stopped(const struct private_redis *redis);

/* For looking at a stopped one: its data in a temporary folder. The original is only read, so a
 * gateway may start on it meanwhile, as whatever user. NULL on failure. */
struct private_redis *private_redis_copy(const struct private_redis *redis, struct error *error);

/* Runs a server on a copy, as child_run() does. */
struct call *private_redis_serve_copy(const struct private_redis *copy, struct loop *loop,
                                      child_done_fn *ended, void *context);

/* A server that has loaded the files goes on without them, for those who are connected. */
void private_redis_remove_copy(const struct private_redis *copy);

/* NULL is allowed. */
void private_redis_close(struct private_redis *redis);
