#include "gateway/redis/command_inbox.h"

#include "gateway/redis/replies.h"
#include "protocol/base/text.h"

#define MAX_MESSAGE_BYTES (16 * KIB)

extern const char collect_orders_script[];

struct inbox {
    struct inbox_setup setup;
    struct link *link;
    struct call *watch;
    char *cursor;

    struct call *collection;
    bool collects_again;   /* a command may have come after the collection under way */
    json_object *settings; /* as last read */
    json_object *answers;  /* by command, until Redis has them: so none is carried out twice */
};

static bool obey(const struct inbox *inbox, json_object *entry, struct buffer *message)
{
    const char *action = json_member_string(entry, "action");
    struct operator_command command = {.target = json_member_string(entry, "target"),
                                       .by = json_member_string(entry, "by"),
                                       .reason = json_member_string(entry, "reason")};

    while (command.action < COMMAND_ACTION_COUNT &&
           !text_equal(command_action_name(command.action), action))
        command.action++;
    if (command.action < COMMAND_ACTION_COUNT && command.target && command.by && command.reason)
        return inbox->setup.obey(inbox->setup.context, &command, message);
    buffer_add_text(message, "aj-gateway " AJ_VERSION " does not know this order");
    return false;
}

static void answer(struct inbox *inbox, const redisReply *command)
{
    json_object *entry = reply_read_entry(command);
    json_object *answer = json_new_object();
    struct buffer message = {0};

    json_set_bool(answer, "obeyed", obey(inbox, entry, &message));
    while (message.length && message.data[message.length - 1] == '\n')
        message.length--;

    char *text = text_clean(message.data, message.length, MAX_MESSAGE_BYTES);
    json_set_string(answer, "message", text);
    json_set(inbox->answers, json_member_string(entry, "id"), answer);
    free(text);
    buffer_clear(&message);
    json_object_put(entry);
}

static void on_collected(void *context, const redisReply *reply)
{
    struct inbox *inbox = context;
    const redisReply *commands = reply_item(reply, 1);

    inbox->collection = NULL;
    if (!reply)
        return;
    json_object_put(inbox->answers);
    inbox->answers = json_new_object();
    json_object_put(inbox->settings);
    inbox->settings = reply_read_objects(reply_item(reply, 0));

    inbox->setup.settings_read(inbox->setup.context, inbox->settings);
    for (size_t i = 0; reply_item(commands, i); i++)
        answer(inbox, reply_item(commands, i));
    if (inbox->collects_again || reply_item(commands, 0))
        inbox_collect(inbox);
}

static void add_objects(struct script *script, json_object *objects)
{
    script_open_list(script);
    json_object_object_foreach (objects, name, object)
        script_field(script, name, json_print(object));
    script_close_list(script);
}

void inbox_collect(struct inbox *inbox)
{
    struct redis *redis = inbox->setup.redis;

    inbox->collects_again = inbox->collection != NULL;
    if (inbox->collection || !redis_is_open(redis))
        return;

    struct script script = redis_script(redis, collect_orders_script);
    script_pool_key(&script, "private:orders", "");
    script_key(&script, "control", "");
    script_pool_key(&script, "control", "");
    script_text(&script, redis->setup.instance_id);
    script_pool_prefix(&script, "private:answers:");
    script_number(&script, COMMAND_LIFETIME_MS);
    add_objects(&script, inbox->answers);
    add_objects(&script, inbox->settings);
    inbox->collection = script_send(&script, redis->link, on_collected, inbox);
}

static void watch(struct inbox *inbox);

static void on_watched(void *context, const redisReply *reply)
{
    struct inbox *inbox = context;

    inbox->watch = NULL;
    if (!reply)
        return;
    json_object_put(stream_read_entries(reply, &inbox->cursor));
    inbox_collect(inbox);
    watch(inbox);
}

static void watch(struct inbox *inbox)
{
    inbox->watch = stream_await(inbox->link, inbox->setup.redis->setup.config->redis.pool_namespace,
                                "private:orders", inbox->cursor, on_watched, inbox);
}

static void on_connected(void *context)
{
    struct inbox *inbox = context;

    text_replace(&inbox->cursor, STREAM_START); /* it may be another Redis by now */
    watch(inbox);
}

/* If only this link is in trouble, commands are still collected, once for each try. */
static void on_lost(void *inbox, const char *why)
{
    log_debug("cannot wait for orders: %s", why);
    inbox_collect(inbox);
}

struct inbox *inbox_new(const struct inbox_setup *setup)
{
    const struct redis *redis = setup->redis;
    struct inbox *inbox = xcalloc(1, sizeof *inbox);

    inbox->setup = *setup;
    inbox->settings = json_new_object();
    inbox->answers = json_new_object();
    inbox->link = link_new(&(struct link_setup){.loop = redis->setup.loop,
                                                .config = &redis->setup.config->redis,
                                                .private_redis = redis->private_redis,
                                                .connected = on_connected,
                                                .lost = on_lost,
                                                .context = inbox});
    return inbox;
}

void inbox_free(struct inbox *inbox)
{
    call_cancel(&inbox->collection);
    call_cancel(&inbox->watch);
    link_free(inbox->link);
    json_object_put(inbox->answers);
    json_object_put(inbox->settings);
    free(inbox->cursor);
    free(inbox);
}
