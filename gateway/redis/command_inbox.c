#include "gateway/redis/command_inbox.h"

#include "gateway/redis/replies.h"
#include "gateway/redis/streams.h"
#include "protocol/base/text.h"

#define MAX_MESSAGE_BYTES (16 * KIB)

extern const char collect_orders_script[];

struct inbox {
    struct inbox_setup setup;
    struct link *link;
    struct call *watch;
    char *cursor;

    struct call *collection;
    bool collects_again;  /* an order may have come after the collection under way */
    json_object *wishes;  /* as last read */
    json_object *answers; /* by order, until Redis has them: so none is carried out twice */
};

static bool obey(const struct inbox *inbox, json_object *entry, struct buffer *message)
{
    const char *action = json_member_string(entry, "action");
    struct order order = {.target = json_member_string(entry, "target"),
                          .by = json_member_string(entry, "by"),
                          .reason = json_member_string(entry, "reason")};

    while (order.action < ORDER_ACTION_COUNT &&
           !text_equal(order_action_name(order.action), action))
        order.action++;
    if (order.action < ORDER_ACTION_COUNT && order.target && order.by && order.reason)
        return inbox->setup.obey(inbox->setup.context, &order, message);
    buffer_add_text(message, "aj-gateway " AJ_VERSION " does not know this order");
    return false;
}

static void answer(struct inbox *inbox, const redisReply *order)
{
    json_object *entry = reply_read_entry(order);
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
    const redisReply *orders = reply_item(reply, 1);

    inbox->collection = NULL;
    if (!reply)
        return;
    json_object_put(inbox->answers);
    inbox->answers = json_new_object();
    json_object_put(inbox->wishes);
    inbox->wishes = reply_read_objects(reply_item(reply, 0));

    inbox->setup.wished(inbox->setup.context, inbox->wishes);
    for (size_t i = 0; reply_item(orders, i); i++)
        answer(inbox, reply_item(orders, i));
    if (inbox->collects_again || reply_item(orders, 0))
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
    script_key(&script, "private:orders", "");
    script_key(&script, "control", "");
    script_text(&script, redis->setup.instance_id);
    script_prefix(&script, "private:answers:");
    script_number(&script, ORDER_LIFETIME_MS);
    add_objects(&script, inbox->answers);
    add_objects(&script, inbox->wishes);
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
    inbox->watch = stream_await(inbox->link, inbox->setup.redis->setup.config->redis.namespace,
                                "private:orders", inbox->cursor, on_watched, inbox);
}

static void on_connected(void *context)
{
    struct inbox *inbox = context;

    text_replace(&inbox->cursor, STREAM_START); /* it may be another Redis by now */
    watch(inbox);
}

/* If only this link is in trouble, orders are still collected, once for each try. */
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
    inbox->wishes = json_new_object();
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
    json_object_put(inbox->wishes);
    free(inbox->cursor);
    free(inbox);
}
