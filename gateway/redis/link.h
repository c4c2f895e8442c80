/* One connection to Redis, on the event loop, made again whenever it is lost. With Sentinels it
 * goes to the master of the day, and a failover is one more loss.
 *
 * A silent Redis and an error reply both count as a loss: a Redis that is full, read-only or still
 * loading is of no more use than an absent one. A command that was cut off may have run, so every
 * write must be safe to repeat. Commands run in the order in which they are sent. */
#pragma once

#include "gateway/redis/connection.h"
#include "gateway/redis/private_redis.h"

struct link_setup {
    struct loop *loop;
    const struct redis_config *config;
    struct private_redis *private_redis; /* used in place of the configured address, if set */
    bool starts_private_redis;
    void (*connected)(void *context);
    void (*lost)(void *context, const char *why); /* also after each try that fails */
    void *context;
};

NEVER_NULL struct link *link_new(const struct link_setup *setup);

/* Every call on it must be over or cancelled. Not for use inside one of its callbacks. */
void link_free(struct link *link);

bool link_is_up(const struct link *link);

/* Whether any command waits for its reply. */
bool link_is_busy(const struct link *link);

typedef connection_reply_fn link_reply_fn;

/* Only while the link is up. `done` may be NULL. It gets NULL, before `lost` is called, if the link
 * went down first; it never gets an error reply. Cancelling does not stop the command. */
struct call *link_send(struct link *link, const struct string_list *command, link_reply_fn *done,
                       void *context);

/* The same for a script; see connection_eval(). */
struct call *link_eval(struct link *link, const char *source, size_t key_count,
                       const struct words *words, link_reply_fn *done, void *context);
