#include "gateway/daemon/greeter.h"

#include <inttypes.h>

#include "protocol/base/retry.h"
#include "protocol/runner/attachment.h"

#define HEARTBEAT_MS (30 * SECOND_MS)
#define MAX_REFUSALS 3

struct greeter {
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
    struct greeter *greeter = context;

    greeter->describing.call = NULL;
    if (reply->kind == REPLY_OK)
        return;
    if (reply->kind == REPLY_UNAVAILABLE || ++greeter->refusals < MAX_REFUSALS)
        retry_later(&greeter->describing, reply->retry_after_ms);
    else
        log_warning("the Server refused the description of the pool: %s", reply->why.text);
}

static void describe(void *context)
{
    struct greeter *greeter = context;

    greeter->describing.call =
        attachment_send(greeter->session, NULL, &greeter->attachment, on_described, greeter);
}

static void on_beat(void *context, const struct reply *reply)
{
    struct greeter *greeter = context;

    (void)reply;
    greeter->beating.call = NULL;
    timer_set(greeter->beating.timer, HEARTBEAT_MS);
}

static void beat(void *context)
{
    struct greeter *greeter = context;

    greeter->beating.call = runner_heartbeat(greeter->session, on_beat, greeter);
}

struct greeter *greeter_new(struct loop *loop, struct session *session, const struct config *config)
{
    struct greeter *greeter = xcalloc(1, sizeof *greeter);

    greeter->session = session;
    greeter->description = describe_pool(config);
    greeter->attachment =
        (struct attachment){"pool.txt", "pool.txt", "text/plain", greeter->description};
    retry_init(&greeter->beating, loop, beat, greeter);
    retry_init(&greeter->describing, loop, describe, greeter);
    retry_start(&greeter->beating);
    retry_start(&greeter->describing);
    return greeter;
}

void greeter_free(struct greeter *greeter)
{
    retry_destroy(&greeter->beating);
    retry_destroy(&greeter->describing);
    free(greeter->description);
    free(greeter);
}
