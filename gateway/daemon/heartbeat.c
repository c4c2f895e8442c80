#include "gateway/daemon/heartbeat.h"

#include <inttypes.h>

#include "protocol/base/retry.h"
#include "protocol/runner/files.h"

#define HEARTBEAT_MS (30 * SECOND_MS)
#define MAX_REFUSALS 3

struct heartbeat {
    struct session *session;
    struct retry beating;
    struct retry describing;
    char *description;
    struct attachment attachment;
    int refusals;
};

/* No address and no secret: every manager can read it. */
static char *describe_pool(const struct config *config)
{
    struct buffer text = {0};

    buffer_printf(&text, "aj-gateway " AJ_VERSION ": jobs are judged by these backends.\n");
    for (size_t i = 0; i < config->backend_count; i++) {
        const struct backend_config *backend = &config->backends[i];

        if (backend->shadow)
            continue;
        char *types = string_list_join(&backend->problem_types, ", ");

        buffer_printf(&text, "\n%s\n  adapter: %s\n  slots: %" PRId64 "\n  problem types: %s\n",
                      backend->name, backend->adapter->name, backend->slots, types);
        free(types);
        if (!backend->lists_languages)
            continue;
        for (size_t k = 0; k < backend->language_count; k++)
            buffer_printf(&text, "%s%s", k ? ", " : "  languages: ", backend->languages[k].id);
        buffer_add_text(&text, "\n");
    }
    return buffer_take(&text);
}

static void on_described(void *context, const struct reply *reply)
{
    struct heartbeat *heartbeat = context;

    heartbeat->describing.call = NULL;
    if (reply->kind == REPLY_OK)
        return;
    if (reply->kind == REPLY_UNAVAILABLE || ++heartbeat->refusals < MAX_REFUSALS)
        retry_later(&heartbeat->describing, reply->retry_after_ms);
    else
        log_warning("the Server refused the description of the pool: %s", reply->why.text);
}

static void describe(void *context)
{
    struct heartbeat *heartbeat = context;

    heartbeat->describing.call =
        attachment_send(heartbeat->session, NULL, &heartbeat->attachment, on_described, heartbeat);
}

static void on_beat(void *context, const struct reply *reply)
{
    struct heartbeat *heartbeat = context;

    (void)reply;
    heartbeat->beating.call = NULL;
    timer_set(heartbeat->beating.timer, HEARTBEAT_MS);
}

static void beat(void *context)
{
    struct heartbeat *heartbeat = context;

    heartbeat->beating.call = runner_heartbeat(heartbeat->session, on_beat, heartbeat);
}

struct heartbeat *heartbeat_new(struct loop *loop, struct session *session,
                                const struct config *config)
{
    struct heartbeat *heartbeat = xcalloc(1, sizeof *heartbeat);

    heartbeat->session = session;
    heartbeat->description = describe_pool(config);
    heartbeat->attachment =
        (struct attachment){"pool.txt", "pool.txt", "text/plain", heartbeat->description};
    retry_init(&heartbeat->beating, loop, beat, heartbeat);
    retry_init(&heartbeat->describing, loop, describe, heartbeat);
    retry_start(&heartbeat->beating);
    retry_start(&heartbeat->describing);
    return heartbeat;
}

void heartbeat_free(struct heartbeat *heartbeat)
{
    retry_destroy(&heartbeat->beating);
    retry_destroy(&heartbeat->describing);
    free(heartbeat->description);
    free(heartbeat);
}
