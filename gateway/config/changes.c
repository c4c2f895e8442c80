#include "gateway/config/changes.h"

#include <string.h>

#include "protocol/base/text.h"

void changes_needing_restart(const struct config *running, const struct config *wanted,
                             struct string_list *keys)
{
#define SAME_TEXT(member) text_equal(running->member, wanted->member)
    const struct {
        const char *key;
        bool is_same;
    } fixed[] = {
        {"state_dir", SAME_TEXT(state_dir)},
        {"server.url", SAME_TEXT(server.url)},
        {"server.ca_file", SAME_TEXT(server.ca_file)},
        {"server.proxy", SAME_TEXT(server.proxy)},
        {"runner.name", SAME_TEXT(runner.name)},
        {"runner.external", running->runner.external == wanted->runner.external},
        {"runner.tags", string_list_equal(&running->runner.tags, &wanted->runner.tags)},
        {"runner.key_path", SAME_TEXT(runner.key_path)},
        {"redis.url", SAME_TEXT(redis.url)},
        {"redis.namespace", SAME_TEXT(redis.namespace)},
        {"redis.username", SAME_TEXT(redis.username)},
        {"redis.password", SAME_TEXT(redis.password)},
        {"redis.database", running->redis.database == wanted->redis.database},
        {"redis.tls", running->redis.tls.is_on == wanted->redis.tls.is_on},
        {"redis.ca_file", SAME_TEXT(redis.tls.ca_file)},
        {"redis.cert_file", SAME_TEXT(redis.tls.cert_file)},
        {"redis.key_file", SAME_TEXT(redis.tls.key_file)},
        {"redis.sentinels", string_list_equal(&running->redis.sentinels, &wanted->redis.sentinels)},
        {"redis.master", SAME_TEXT(redis.master)},
        {"redis.sentinel_username", SAME_TEXT(redis.sentinel_username)},
        {"redis.sentinel_password", SAME_TEXT(redis.sentinel_password)},
        {"pool.name", SAME_TEXT(pool.name)},
        {"http.listen", SAME_TEXT(http.listen)},
    };
#undef SAME_TEXT

    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (!fixed[i].is_same)
            string_list_add(keys, fixed[i].key);
}

/* The way to Redis is left as it is, since only the start reads it. */
void changes_postpone(const struct config *running, struct config *wanted)
{
#define KEEP_TEXT(member) text_replace(&wanted->member, running->member)
    KEEP_TEXT(state_dir);
    KEEP_TEXT(server.url);
    KEEP_TEXT(server.ca_file);
    KEEP_TEXT(server.proxy);
    KEEP_TEXT(runner.name);
    KEEP_TEXT(runner.key_path);
    KEEP_TEXT(redis.namespace);
    KEEP_TEXT(redis.pool_namespace);
    KEEP_TEXT(pool.name);
    KEEP_TEXT(http.listen);
#undef KEEP_TEXT
    string_list_clear(&wanted->runner.tags);
    string_list_add_all(&wanted->runner.tags, &running->runner.tags);
}

static bool has_same_hours(const struct backend_config *a, const struct backend_config *b)
{
    return a->hours && b->hours ? memcmp(a->hours, b->hours, sizeof *a->hours) == 0
                                : a->hours == b->hours;
}

static bool is_tuned_alike(const struct backend_config *a, const struct backend_config *b)
{
    return a->slots == b->slots && a->priority == b->priority && a->timeout_ms == b->timeout_ms &&
           a->time_factor == b->time_factor && a->checkers_only == b->checkers_only &&
           a->shadow == b->shadow && a->drained == b->drained && has_same_hours(a, b) &&
           text_equal(a->group, b->group) &&
           string_list_equal(&a->problem_types, &b->problem_types);
}

void changes_describe_backends(const struct config *before, const struct config *after,
                               struct buffer *text)
{
    for (size_t i = 0; i < after->backend_count; i++) {
        const struct backend_config *backend = &after->backends[i];
        const struct backend_config *former = config_find_backend(before, backend->name);

        if (!former || !backend_is_same(former, backend) || !is_tuned_alike(former, backend))
            buffer_printf(text, "\nbackend %s is %s", backend->name, former ? "changed" : "added");
    }
    for (size_t i = 0; i < before->backend_count; i++)
        if (!config_find_backend(after, before->backends[i].name))
            buffer_printf(text, "\nbackend %s is removed", before->backends[i].name);
}
