#include "gateway/redis/sharing.h"

#include <sys/param.h>

#include "protocol/base/text.h"

#define ASK_AGAIN_MS 20
#define WAITER_PATIENCE_MS 250 /* an instance that stops asking loses its place */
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

static void add_holder(struct script *script, const struct redis *redis,
                       const struct slot_request *request)
{
    if (request->holder)
        string_list_printf(&script->words, "%s/%s", redis->setup.instance_id, request->holder);
    else
        string_list_printf(&script->words, "job:%s", request->job_id);
}

struct call *shares_take_slot(struct redis *redis, const struct slot_request *request,
                              share_done_fn *done, void *context)
{
    struct script script = redis_script(redis, take_slot_script);

    script_key(&script, "private:slots:", request->backend);
    script_key(&script, "private:waiters:", request->backend);
    script_key(&script, "private:alone:", request->backend);
    if (request->job_id)
        script_key(&script, "private:job:", request->job_id);
    script_text(&script, redis->setup.instance_id);
    add_holder(&script, redis, request);
    script_number(&script, request->slots);
    script_number(&script, request->is_due);
    script_number(&script, request->is_alone);
    script_number(&script, WAITER_PATIENCE_MS);
    script_number(&script, KEEP_MS);
    return ask(redis, &script, done, context);
}

void shares_free_slot(struct redis *redis, const struct slot_request *request)
{
    struct script script = redis_script(redis, free_slot_script);

    script_key(&script, "private:slots:", request->backend);
    script_text(&script, redis->setup.instance_id);
    add_holder(&script, redis, request);
    script_send(&script, redis->link, NULL, NULL);
}

void shares_count_slots(struct redis *redis, const char *backend,
                        const struct slot_request *const *held, size_t count, bool frees_dead)
{
    struct script script = redis_script(redis, count_slots_script);

    script_key(&script, "private:slots:", backend);
    script_text(&script, redis->setup.instance_id);
    script_text(&script, backend);
    script_number(&script, frees_dead);
    script_number(&script, KEEP_MS);
    script_prefix(&script, "instance:");
    script_prefix(&script, "private:job:");
    for (size_t i = 0; i < count; i++)
        add_holder(&script, redis, held[i]);
    script_send(&script, redis->link, NULL, NULL);
}

static struct script script_of_turn(const struct redis *redis, const char *action,
                                    const struct turn_request *request, json_object *previous)
{
    struct script script = redis_script(redis, turn_script);

    script_key(&script, "private:turn:", request->backend);
    script_text(&script, action);
    script_text(&script, request->job_id);
    script_text(&script, redis->setup.instance_id);
    script_number(&script, redis->run);
    script_text(&script, previous ? json_print(previous) : NULL);
    script_prefix(&script, "private:job:");
    script_number(&script, request->interval_ms);
    script_number(&script, TURN_PREPARE_MS + PREPARE_MARGIN_MS);
    script_number(&script, TURN_MS);
    script_number(&script, KEEP_MS);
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
