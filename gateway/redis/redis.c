#include "gateway/redis/redis.h"

#include <inttypes.h>
#include <sys/param.h>

#include "gateway/redis/upkeep.h"
#include "protocol/base/text.h"

/* A private Redis needs a moment to start, and that is not worth a warning. */
#define QUIET_TRIES 7

extern const char hello_script[];

struct script redis_script(const struct redis *redis, const char *source)
{
    struct script script = script_begin(source, redis->setup.config->redis.namespace);

    script.pool_namespace = redis->setup.config->redis.pool_namespace;
    return script;
}

static void refuse(struct redis *redis, const char *obstacle, const char *found)
{
    const char *namespace = redis->setup.config->redis.namespace;
    struct error why;

    if (text_equal(obstacle, "schema"))
        error_set(&why,
                  "Redis holds layout %s in the namespace \"%s\", and this gateway knows only "
                  "layout " REDIS_LAYOUT ". Upgrade it, or set another redis.namespace",
                  found, namespace);
    else if (text_equal(obstacle, "server"))
        error_set(&why,
                  "a gateway of another Server (%s) is using the namespace \"%s\". Set another "
                  "redis.namespace or, for a replica, the same server.url",
                  found, namespace);
    else if (text_equal(obstacle, "pool"))
        error_set(&why,
                  "a replica in the namespace \"%s\" has %s%s. Stop every replica before you "
                  "change pool.name",
                  namespace, *found ? "the pool.name " : "no pool.name", found);
    else if (text_equal(obstacle, "instance"))
        error_set(&why,
                  "the Runner in the namespace \"%s\" has a copy of this state_dir. Give each "
                  "Runner of a pool a state_dir of its own, which starts empty",
                  found);
    else
        error_set(&why,
                  "a gateway with another key (%s) is using the namespace \"%s\". Give both the "
                  "same key file, or set another redis.namespace",
                  found, namespace);
    redis->setup.refused(redis->setup.context, why.text);
}

static void on_hello(void *context, const redisReply *reply)
{
    struct redis *redis = context;
    const char *answer = reply_text(reply_item(reply, 0));

    redis->hello = NULL;
    if (!reply)
        return;
    if (!text_equal(answer, "ok")) {
        refuse(redis, answer, reply_text(reply_item(reply, 1)));
        return;
    }
    log_info("connected to Redis");
    redis->open = true;
    redis->complained = false;
    redis->early_tries = QUIET_TRIES;
    upkeep_start(redis->upkeep);
    redis->setup.opened(redis->setup.context);
}

static void on_connected(void *context)
{
    struct redis *redis = context;
    struct script script = redis_script(redis, hello_script);

    script_key(&script, "schema", "");
    script_key(&script, "private:fingerprint", "");
    script_key(&script, "instances", "");
    script_key(&script, "pool", "");
    script_pool_key(&script, "instance:", redis->setup.instance_id);
    script_text(&script, REDIS_LAYOUT);
    script_text(&script, redis->setup.fingerprint);
    script_text(&script, redis->setup.instance_id);
    script_prefix(&script, "instance:");
    script_text(&script, redis->setup.config->server.url);
    script_text(&script, script.namespace);
    script_text(&script, script.pool_namespace);
    script_text(&script, redis->setup.config->pool.name);
    redis->hello = script_send(&script, redis->link, on_hello, redis);
}

static void on_lost(void *context, const char *why)
{
    struct redis *redis = context;
    bool was_open = redis->open;

    redis->open = false;
    error_write(&redis->why, "%s", why);
    if (redis->private_redis && redis->early_tries < QUIET_TRIES) {
        redis->early_tries++;
    } else if (!redis->complained) {
        redis->complained = true;
        log_warning("Redis is unavailable, so no new job is claimed until it is back: %s", why);
    }
    if (was_open)
        redis->setup.lost(redis->setup.context);
}

struct redis *redis_new(const struct redis_setup *setup, struct error *error)
{
    const struct config *config = setup->config;
    struct private_redis *private_redis = NULL;

    if (!config->redis.url) {
        private_redis = private_redis_open(config->state_dir, true, error);
        if (!private_redis || !private_redis_ensure(private_redis, error)) {
            private_redis_close(private_redis);
            return NULL;
        }
    }

    struct redis *redis = xcalloc(1, sizeof *redis);
    redis->setup = *setup;
    redis->run = clock_wall_ms();
    redis->upkeep = upkeep_new(redis);
    redis->private_redis = private_redis;
    redis->link = link_new(&(struct link_setup){.loop = setup->loop,
                                                .config = &config->redis,
                                                .private_redis = private_redis,
                                                .starts_private_redis = private_redis != NULL,
                                                .connected = on_connected,
                                                .lost = on_lost,
                                                .context = redis});
    redis_limit_history(redis, &config->jobs);
    return redis;
}

void redis_limit_history(struct redis *redis, const struct jobs_config *jobs)
{
    int64_t room = redis->private_redis ? private_redis_room(redis->private_redis) : INT64_MAX;

    if (room < jobs->history_bytes)
        log_warning("this machine is too small for jobs.history_size, so the private Redis keeps "
                    "%" PRId64 " MiB of history: a quarter of the memory, or an eighth of the disk",
                    room / MIB);
    redis->history_ms = jobs->history_ms;
    redis->history_bytes = MIN(jobs->history_bytes, room);
    upkeep_start(redis->upkeep);
}

void redis_free(struct redis *redis)
{
    upkeep_free(redis->upkeep);
    call_cancel(&redis->hello);
    link_free(redis->link);
    if (redis->private_redis)
        private_redis_stop(redis->private_redis);
    private_redis_close(redis->private_redis);
    free(redis);
}

bool redis_is_open(const struct redis *redis)
{
    return redis->open && link_is_up(redis->link);
}

bool redis_is_settled(const struct redis *redis)
{
    return !redis_is_open(redis) || !link_is_busy(redis->link);
}
