#include "gateway/redis/presence.h"

#define BASELINE_KEEP_MS (365 * DAY_MS)

extern const char beat_script[], save_backend_script[], save_baseline_script[], leave_script[];

static void add_fields(struct script *script, json_object *fields)
{
    json_object_object_foreach (fields, name, value)
        script_field(script, name, json_object_get_string(value));
}

static struct script instance_script(struct redis *redis, const char *source)
{
    struct script script = redis_script(redis, source);

    script_key(&script, "instances", "");
    script_key(&script, "instance:", redis->setup.instance_id);
    script_key(&script, "backends", "");
    script_key(&script, "schema", "");
    script_key(&script, "private:departures", "");
    script_pool_key(&script, "instances", "");
    script_pool_key(&script, "instance:", redis->setup.instance_id);
    script_pool_key(&script, "private:departures", "");
    script_text(&script, redis->setup.instance_id);
    script_prefix(&script, "backend:");
    script_pool_prefix(&script, "private:offer:");
    return script;
}

static void on_beat(void *context, const redisReply *reply)
{
    const struct presence_listener *listener = context;

    if (!reply)
        return;
    const redisReply *quiet = reply_item(reply, 1);
    for (size_t i = 0; reply_item(reply_item(quiet, i), 1); i++)
        listener->must_be_quiet(listener->context, reply_text(reply_item(reply_item(quiet, i), 0)),
                                reply_item(reply_item(quiet, i), 1)->integer);

    struct beat_answer beat_answer = {json_new_object(), json_new_object(),
                                      reply_text(reply_item(reply, 0))};
    for (size_t i = 2; reply_item(reply, i + 2); i += 3) {
        const char *id = reply_text(reply_item(reply, i));

        json_set(beat_answer.offers, id,
                 json_parse_stored(reply_text(reply_item(reply, i + 1)), json_type_object));
        json_set_string(beat_answer.beats, id, reply_text(reply_item(reply, i + 2)));
    }
    listener->beat_answered(listener->context, &beat_answer);
    json_object_put(beat_answer.offers);
    json_object_put(beat_answer.beats);
}

void presence_beat(struct redis *redis, json_object *fields, json_object *offer,
                   const char *prolonged, struct presence_listener *listener)
{
    struct script script = instance_script(redis, beat_script);

    script_prefix(&script, "instance:");
    script_number(&script, PRESENCE_LIFETIME_MS);
    script_text(&script, json_print(offer));
    script_pool_prefix(&script, "private:standings:");
    script_pool_prefix(&script, "private:slots:");
    script_pool_prefix(&script, "instance:");
    script_pool_prefix(&script, "private:quiet");
    script_text(&script, prolonged);
    add_fields(&script, fields);
    script_send(&script, redis->link, on_beat, listener);
}

void presence_save_backend(struct redis *redis, const char *name, json_object *fields,
                           json_object *own_state)
{
    struct script script = redis_script(redis, save_backend_script);

    script_key(&script, "backends", "");
    script_key(&script, "backend:", name);
    script_pool_key(&script, "private:slots:", name);
    script_pool_key(&script, "private:standings:", name);
    script_key(&script, "events", "");
    script_pool_key(&script, "private:quiet", "");
    script_text(&script, name);
    script_text(&script, redis->setup.instance_id);
    script_number(&script, PRESENCE_LIFETIME_MS);
    script_prefix(&script, "instance:");
    script_number(&script, REDIS_MAX_EVENTS);
    script_text(&script, own_state ? json_print(own_state) : NULL);
    script_pool_prefix(&script, "instance:");
    if (fields)
        add_fields(&script, fields);
    script_send(&script, redis->link, NULL, NULL);
}

static void on_baseline_saved(void *context, const redisReply *reply)
{
    const struct presence_listener *listener = context;
    json_object *kept = json_parse_stored(reply_text(reply_item(reply, 2)), json_type_object);
    struct baseline baseline = {0};

    if (json_member_int(kept, "timeMs", &baseline.time_ms) &&
        json_member_int(kept, "elapsedMs", &baseline.elapsed_ms) &&
        json_member_int(kept, "acceptedAt", &baseline.accepted_at) &&
        sha256_parse(reply_text(reply_item(reply, 1)), &baseline.program))
        listener->baseline_kept(listener->context, reply_text(reply_item(reply, 0)), &baseline);
    json_object_put(kept);
}

void presence_save_baseline(struct redis *redis, const char *name, const struct baseline *baseline,
                            struct presence_listener *listener)
{
    struct script script = redis_script(redis, save_baseline_script);
    json_object *offered = json_new_object();

    json_set_int(offered, "timeMs", baseline->time_ms);
    json_set_int(offered, "elapsedMs", baseline->elapsed_ms);
    json_set_int(offered, "acceptedAt", baseline->accepted_at);
    script_pool_key(&script, "private:baseline:", name);
    script_text(&script, name);
    script_text(&script, baseline->program.hex);
    script_text(&script, json_print(offered));
    script_number(&script, BASELINE_KEEP_MS);
    script_send(&script, redis->link, on_baseline_saved, listener);
    json_object_put(offered);
}

void presence_leave(struct redis *redis)
{
    struct script script = instance_script(redis, leave_script);

    script_pool_prefix(&script, "private:standings:");
    script_send(&script, redis->link, NULL, NULL);
}
