#include "gateway/redis/journal.h"

#include "gateway/redis/replies.h"

extern const char add_event_script[];

static struct script begin_event(const char *namespace)
{
    struct script script = script_begin(add_event_script, namespace);

    script_key(&script, "events", "");
    script_number(&script, REDIS_MAX_EVENTS);
    return script;
}

void journal_add(struct redis *redis, json_object *fields)
{
    if (!redis_is_open(redis))
        return;
    struct script script = begin_event(redis->setup.config->redis.namespace);

    json_object_object_foreach (fields, name, value)
        script_field(&script, name, json_object_get_string(value));
    script_send(&script, redis->link, NULL, NULL);
}

bool journal_add_order(struct redis_client *client, struct journal_order order, struct error *error)
{
    struct script script = begin_event(redis_client_namespace(client));

    script_field(&script, "event", "order");
    script_field(&script, "action", order.action);
    script_field(&script, "target", order.target);
    script_field(&script, "by", order.by);
    script_field(&script, "reason", order.reason);

    json_object *answer = redis_client_run(client, &script, reply_to_json, error);
    json_object_put(answer);
    return answer != NULL;
}
