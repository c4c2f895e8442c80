#include "gateway/redis/sharing.h"

#include <sys/param.h>

#include "protocol/base/text.h"

#define ASK_AGAIN_MS 20
#define WAITER_PATIENCE_MS 250 /* an instance that stops asking loses its place */
#define HOLD_MS 30             /* a freed slot, for the priority that had it */
#define ABANDON_MS MINUTE_MS
#define KEEP_MS DAY_MS

/* An intent that is written at the last moment of a turn still finds it held. */
#define PREPARE_MARGIN_MS (5 * SECOND_MS)

extern const char take_slot_script[], free_slot_script[], count_slots_script[], turn_script[],
    save_guest_script[];

struct share_request {
    struct call call;
    struct call *command;
    share_done_fn *done;
    void *context;
};

static void share_request_free(struct call *call)
{
    call_cancel(&((struct share_request *)call)->command);
    free(call);
}

/* A word, or a list of the word, a time to wait and what the last turn left. */
static void on_share_answered(void *context, const redisReply *reply)
{
    struct share_request *asked = context;
    const char *word = reply_text(reply_item(reply, 0) ? reply_item(reply, 0) : reply);
    const redisReply *wait = reply_item(reply, 1);
    struct decision decision = {
        .granted = text_equal(word, "granted"),
        .wait_ms = MAX(wait ? wait->integer : 0, ASK_AGAIN_MS),
        .previous = json_parse_stored(reply_text(reply_item(reply, 2)), json_type_object),
    };

    asked->done(asked->context, &decision, text_equal(word, "foreign"));
    json_object_put(decision.previous);
    free(asked);
}

static struct call *ask(struct redis *redis, struct script *script, share_done_fn *done,
                        void *context)
{
    struct share_request *asked = xcalloc(1, sizeof *asked);

    *asked = (struct share_request){.call = {share_request_free}, .done = done, .context = context};
    asked->command = script_send(script, redis->link, on_share_answered, asked);
    return &asked->call;
}

static bool is_in_pool(const struct redis *redis)
{
    return redis->setup.config->pool.name != NULL;
}

/* Two Servers can have one id, so in a pool a job goes by the key of its record. */
static void add_name(struct script *script, const struct redis *redis, const char *before,
                     const char *job_id)
{
    if (is_in_pool(redis))
        words_add(&script->words, before, script->namespace, ":private:job:", job_id);
    else
        words_add(&script->words, before, job_id);
}

void shares_add_job_name(struct script *script, const struct redis *redis, const char *job_id)
{
    add_name(script, redis, "", job_id);
}

/* What makes a key of a job's name. */
static void add_job_prefix(struct script *script, const struct redis *redis)
{
    if (is_in_pool(redis))
        script_text(script, NULL);
    else
        script_prefix(script, "private:job:");
}

static void add_holder(struct script *script, const struct redis *redis,
                       const struct slot_request *request)
{
    if (request->holder)
        words_add(&script->words, redis->setup.instance_id, "/", request->holder);
    else
        add_name(script, redis, "job:", request->job_id);
}

static void add_priority(struct script *script, const struct pool_config *pool, bool has_one)
{
    if (has_one)
        script_number(script, pool->priority);
    else
        script_text(script, NULL);
}

struct call *shares_take_slot(struct redis *redis, const struct slot_request *request,
                              const struct pool_config *pool, share_done_fn *done, void *context)
{
    struct script script = redis_script(redis, take_slot_script);

    script_pool_key(&script, "private:slots:", request->backend);
    script_pool_key(&script, "private:waiters:", request->backend);
    script_pool_key(&script, "private:alone:", request->backend);
    script_key(&script, "private:capped", "");
    if (request->job_id)
        script_key(&script, "private:job:", request->job_id);
    script_text(&script, redis->setup.instance_id);
    add_holder(&script, redis, request);
    script_number(&script, request->slots);
    script_number(&script, request->is_due);
    script_number(&script, request->is_alone);
    script_number(&script, request->is_spare);
    script_number(&script, WAITER_PATIENCE_MS);
    script_number(&script, KEEP_MS);
    add_priority(&script, pool, request->job_id != NULL);
    script_number(&script, request->is_capped ? pool->max_slots : 0);
    script_text(&script, request->backend);
    script_pool_prefix(&script, "private:slots:");
    return ask(redis, &script, done, context);
}

void shares_free_slot(struct redis *redis, const struct slot_request *request,
                      const struct pool_config *pool)
{
    struct script script = redis_script(redis, free_slot_script);

    script_pool_key(&script, "private:slots:", request->backend);
    script_pool_key(&script, "private:waiters:", request->backend);
    script_key(&script, "private:capped", "");
    script_text(&script, redis->setup.instance_id);
    add_holder(&script, redis, request);
    script_text(&script, request->backend);
    add_priority(&script, pool, is_in_pool(redis));
    script_number(&script, HOLD_MS);
    script_send(&script, redis->link, NULL, NULL);
}

void shares_leave_line(struct redis *redis, const char *backend)
{
    struct string_list command = {0};

    string_list_add(&command, "HDEL");
    string_list_printf(&command, "%s:private:waiters:%s", redis->setup.config->redis.pool_namespace,
                       backend);
    string_list_add(&command, redis->setup.instance_id);
    link_send(redis->link, &command, NULL, NULL);
    string_list_clear(&command);
}

struct script shares_begin_count(const struct redis *redis, bool frees_dead)
{
    struct script script = redis_script(redis, count_slots_script);

    script_key(&script, "private:capped", "");
    script_text(&script, redis->setup.instance_id);
    script_number(&script, frees_dead);
    script_number(&script, KEEP_MS);
    script_number(&script, ABANDON_MS);
    script_pool_prefix(&script, "private:slots:");
    script_pool_prefix(&script, "instance:");
    add_job_prefix(&script, redis);
    script_pool_prefix(&script, "private:orphaned:");
    return script;
}

void shares_add_to_count(struct script *script, const struct redis *redis, const char *backend,
                         const struct slot_request *const *held, size_t count,
                         const struct pool_config *pool)
{
    script_text(script, backend);
    script_number(script, pool->max_slots && count && held[0]->is_capped);
    script_open_list(script);
    for (size_t i = 0; i < count; i++)
        add_holder(script, redis, held[i]);
    script_close_list(script);
}

static struct script script_of_turn(const struct redis *redis, const char *action,
                                    const struct turn_request *request, json_object *previous)
{
    struct script script = redis_script(redis, turn_script);

    script_pool_key(&script, "private:turn:", request->backend);
    script_text(&script, action);
    shares_add_job_name(&script, redis, request->job_id);
    script_text(&script, redis->setup.instance_id);
    script_number(&script, redis->run);
    script_text(&script, previous ? json_print(previous) : NULL);
    add_job_prefix(&script, redis);
    script_number(&script, request->interval_ms);
    script_number(&script, TURN_PREPARE_MS + PREPARE_MARGIN_MS);
    script_number(&script, TURN_MS);
    script_number(&script, SHARES_TURN_KEEP_MS);
    return script;
}

struct call *shares_take_turn(struct redis *redis, const struct turn_request *request,
                              share_done_fn *done, void *context)
{
    struct script script = script_of_turn(redis, "take", request, NULL);

    return ask(redis, &script, done, context);
}

void shares_pass_turn(struct redis *redis, const struct turn_request *request,
                      json_object *previous)
{
    struct script script = script_of_turn(redis, "pass", request, previous);

    script_send(&script, redis->link, NULL, NULL);
}

struct call *shares_save_guest(struct redis *redis, const char *id, const char *ticket,
                               link_reply_fn *done, void *context)
{
    struct script script = redis_script(redis, save_guest_script);

    script_key(&script, "private:job:", id);
    script_text(&script, redis->setup.instance_id);
    script_text(&script, ticket);
    script_number(&script, 2 * TURN_MS);
    return script_send(&script, redis->link, done, context);
}
