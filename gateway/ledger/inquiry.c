#include "gateway/ledger/inquiry.h"

#include "protocol/base/text.h"

#define MAX_TRIES 3 /* a name may have several addresses */

struct inquiry {
    struct link_setup setup;
    struct link *link;
    struct script *script;
    int tries;
    inquiry_read_fn *read;
    json_object *answer;
    struct error *error;
};

static void on_reply(void *context, const redisReply *reply)
{
    struct inquiry *inquiry = context;
    const char *schema = reply_text(reply_item(reply, 0));

    if (!reply)
        return;
    if (!schema || text_equal(schema, LEDGER_SCHEMA))
        inquiry->answer = inquiry->read(reply);
    else
        error_set(inquiry->error, "it holds layout %s, which needs a newer aj-gateway", schema);
    loop_stop(inquiry->setup.loop);
}

static void on_connected(void *context)
{
    struct inquiry *inquiry = context;

    inquiry->tries = MAX_TRIES;
    script_send(inquiry->script, inquiry->link, on_reply, inquiry);
}

static void on_lost(void *context, const char *why)
{
    struct inquiry *inquiry = context;

    error_set(inquiry->error, "%s", why);
    if (++inquiry->tries >= MAX_TRIES)
        loop_stop(inquiry->setup.loop);
}

json_object *inquiry_make(const struct redis_config *config, struct private_redis *private_redis,
                          struct script *script, inquiry_read_fn *read, struct error *error)
{
    struct inquiry inquiry = {.setup = {.loop = loop_new(),
                                        .config = config,
                                        .private_redis = private_redis,
                                        .connected = on_connected,
                                        .lost = on_lost,
                                        .context = &inquiry},
                              .script = script,
                              .read = read,
                              .error = error};

    inquiry.link = link_new(&inquiry.setup);
    loop_run(inquiry.setup.loop);
    link_free(inquiry.link);
    loop_free(inquiry.setup.loop);
    string_list_clear(&script->words);
    return inquiry.answer;
}
