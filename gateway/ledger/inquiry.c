#include "gateway/ledger/inquiry.h"

#include "gateway/ledger/watch.h"
#include "protocol/base/text.h"

#define MAX_TRIES 3 /* a name may have several addresses */

struct inquiry {
    struct loop *loop;
    const char *namespace;
    struct private_redis *private_redis;
    struct link *link;
    bool is_ready;
    unsigned losses;
    struct error why; /* it is not ready */
    char *other_schema;

    /* Of the question under way. */
    inquiry_read_fn *read;
    char **cursor;
    json_object *answer;
    enum order_end end;
    char *message;
};

static void on_schema(void *context, const redisReply *reply)
{
    struct inquiry *inquiry = context;
    const char *schema = reply_text(reply);

    if (!reply)
        return;
    inquiry->is_ready = !schema || text_equal(schema, LEDGER_SCHEMA);
    if (!inquiry->is_ready)
        text_replace(&inquiry->other_schema, schema);
    loop_stop(inquiry->loop);
}

static void on_connected(void *context)
{
    struct inquiry *inquiry = context;
    struct string_list command = {0};

    string_list_add(&command, "GET");
    string_list_printf(&command, "%s:schema", inquiry->namespace);
    link_send(inquiry->link, &command, on_schema, inquiry);
    string_list_clear(&command);
}

static void on_lost(void *context, const char *why)
{
    struct inquiry *inquiry = context;

    inquiry->is_ready = false;
    inquiry->losses++;
    error_set(&inquiry->why, "%s", why);
    text_replace(&inquiry->other_schema, NULL);
    loop_stop(inquiry->loop);
}

static bool is_usable(const struct inquiry *inquiry)
{
    return inquiry->is_ready && link_is_up(inquiry->link);
}

static bool get_ready(struct inquiry *inquiry, struct error *error)
{
    for (unsigned before = inquiry->losses; !is_usable(inquiry); loop_run(inquiry->loop)) {
        if (inquiry->other_schema)
            return error_set(error, "it holds layout %s, which needs a newer aj-gateway",
                             inquiry->other_schema);
        if (inquiry->losses - before >= MAX_TRIES)
            return error_set(error, "%s", inquiry->why.text);
    }
    return true;
}

/* A question that is cut off gets no answer, and then the link says why. */
static json_object *await_answer(struct inquiry *inquiry, struct error *error)
{
    unsigned before = inquiry->losses;

    inquiry->answer = NULL;
    while (!inquiry->answer && inquiry->losses == before)
        loop_run(inquiry->loop);
    if (!inquiry->answer)
        *error = inquiry->why;
    return inquiry->answer;
}

static void answer(struct inquiry *inquiry, json_object *document)
{
    inquiry->answer = document;
    loop_stop(inquiry->loop);
}

static void on_viewed(void *inquiry, json_object *document)
{
    answer(inquiry, json_object_get(document));
}

json_object *inquiry_view(struct inquiry *inquiry, const struct view *view, struct error *error)
{
    if (!get_ready(inquiry, error))
        return NULL;
    view_read(inquiry->link, inquiry->namespace, view, on_viewed, inquiry);
    return await_answer(inquiry, error);
}

static void on_watched(void *context, const redisReply *reply)
{
    struct inquiry *inquiry = context;

    if (reply)
        answer(inquiry, watch_read(reply, inquiry->cursor));
}

json_object *inquiry_await_events(struct inquiry *inquiry, char **cursor, struct error *error)
{
    if (!get_ready(inquiry, error))
        return NULL;
    inquiry->cursor = cursor;
    watch_stream(inquiry->link, inquiry->namespace, "events", *cursor, on_watched, inquiry);
    return await_answer(inquiry, error);
}

static void on_reply(void *context, const redisReply *reply)
{
    struct inquiry *inquiry = context;

    if (reply)
        answer(inquiry, inquiry->read(reply));
}

json_object *inquiry_run(struct inquiry *inquiry, struct script *script, inquiry_read_fn *read,
                         struct error *error)
{
    if (!get_ready(inquiry, error)) {
        string_list_clear(&script->words);
        return NULL;
    }
    inquiry->read = read;
    script_send(script, inquiry->link, on_reply, inquiry);
    return await_answer(inquiry, error);
}

static void on_ordered(void *context, enum order_end end, const char *message)
{
    struct inquiry *inquiry = context;

    inquiry->end = end;
    inquiry->message = xstrdup(message);
    loop_stop(inquiry->loop);
}

enum order_end inquiry_order(struct inquiry *inquiry, const struct order *order, char **message)
{
    struct error error;

    if (!get_ready(inquiry, &error)) {
        *message = xasprintf("cannot reach Redis: %s", error.text);
        return ORDER_UNANSWERED;
    }
    inquiry->message = NULL;
    order_give(inquiry->loop, inquiry->link, inquiry->namespace, order, on_ordered, inquiry);
    while (!inquiry->message || (inquiry->is_ready && !is_usable(inquiry)))
        loop_run(inquiry->loop);

    *message = inquiry->is_ready ? xstrdup(inquiry->message)
                                 : xasprintf("%s\nRedis: %s", inquiry->message, inquiry->why.text);
    free(inquiry->message);
    return inquiry->end;
}

struct inquiry *inquiry_open(const struct redis_config *config, const char *state_dir,
                             struct error *error)
{
    struct private_redis *private_redis = NULL;

    if (!config->url) {
        private_redis = private_redis_open(state_dir, false, error);
        if (!private_redis)
            return NULL;
    }

    struct inquiry *inquiry = xcalloc(1, sizeof *inquiry);
    inquiry->loop = loop_new();
    inquiry->namespace = config->namespace;
    inquiry->private_redis = private_redis;
    inquiry->link = link_new(&(struct link_setup){.loop = inquiry->loop,
                                                  .config = config,
                                                  .private_redis = private_redis,
                                                  .connected = on_connected,
                                                  .lost = on_lost,
                                                  .context = inquiry});
    if (get_ready(inquiry, error))
        return inquiry;
    inquiry_close(inquiry);
    return NULL;
}

void inquiry_close(struct inquiry *inquiry)
{
    if (!inquiry)
        return;
    link_free(inquiry->link);
    loop_free(inquiry->loop);
    private_redis_close(inquiry->private_redis);
    free(inquiry->other_schema);
    free(inquiry);
}
