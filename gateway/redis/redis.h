/* The gateway's namespace in Redis. This folder alone knows its layout, which
 * docs/reference/redis.md describes; records.h has the jobs, presence.h the instances and backends,
 * and sharing.h the slots.
 */
#pragma once

#include "gateway/redis/script.h"

#define REDIS_MAX_EVENTS 10000

struct redis_setup {
    struct loop *loop;
    const struct config *config;
    const char *instance_id;
    const char *fingerprint;

    /* Redis is usable, for the first time or again. It may have lost everything meanwhile. */
    void (*opened)(void *context);
    void (*lost)(void *context);
    /* The namespace is not this gateway's to use. */
    void (*refused)(void *context, const char *why);
    void *context;
};

struct redis {
    struct redis_setup setup;
    int64_t run;        /* tells this start of the instance from the others */
    int64_t history_ms; /* redis_limit_history() sets these two */
    int64_t history_bytes;
    struct upkeep *upkeep;
    struct private_redis *private_redis;
    struct link *link;
    struct call *hello;
    bool open;
    struct error why; /* it was last lost; empty at first */
    bool complained;
    int early_tries;
};

/* What the pointers name must outlast it. NULL if a private Redis cannot start. */
struct redis *redis_new(const struct redis_setup *setup, struct error *error);

/* Also stops a private Redis. */
void redis_free(struct redis *redis);

/* Follows `jobs.history` and `jobs.history_size`, also for what is kept already. */
void redis_limit_history(struct redis *redis, const struct jobs_config *jobs);

/* Nothing may be sent unless it is. */
bool redis_is_open(const struct redis *redis);

/* Whether Redis has answered all that was sent, or never will. */
bool redis_is_settled(const struct redis *redis);

struct script redis_script(const struct redis *redis, const char *source);
