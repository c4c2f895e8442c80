#include "gateway/redis/link.h"

#include <assert.h>

#include "gateway/redis/sentinels.h"
#include "protocol/base/retry.h"
#include "protocol/base/text.h"

#define SENTINEL_GRACE_MS 300

struct link {
    struct link_setup setup;
    struct connection *connection;
    struct sentinels *sentinels;        /* NULL unless they are configured */
    const struct redis_address *master; /* what they have named for this try, if anything */
    struct retry connecting;
    int64_t up_since; /* 0 unless this try got that far */
};

static void come_up(struct link *link)
{
    link->up_since = clock_steady_ms();
    link->setup.connected(link->setup.context);
}

static void on_role(void *context, const redisReply *reply)
{
    struct link *link = context;

    if (text_equal(reply_text(reply_item(reply, 0)), "master"))
        come_up(link);
    else if (reply)
        connection_fail(link->connection, "the Sentinels name it, but it is not a master");
}

static void on_opened(void *context)
{
    struct link *link = context;

    if (link->sentinels)
        connection_send(link->connection, (const char *[]){"ROLE"}, 1, on_role, link);
    else
        come_up(link);
}

static void on_lost(void *context, const char *reason)
{
    struct link *link = context;
    struct error why;

    error_write(&why, "%s", reason);
    if (link->master)
        error_write_prefix(&why, "%s:%d", link->master->host, link->master->port);
    link->master = NULL;

    /* A Redis that takes connections but no writes must not be tried at full speed. */
    if (link->up_since && clock_steady_ms() - link->up_since > CONNECTION_SILENCE_MS)
        backoff_reset(&link->connecting.backoff);
    link->up_since = 0;
    retry_later(&link->connecting, 0);
    link->setup.lost(link->setup.context, why.text);
}

static void on_master_found(void *context, const struct redis_address *master, const char *why)
{
    struct link *link = context;

    link->master = master;
    if (master)
        connection_open(link->connection, master);
    else
        connection_fail(link->connection, "%s", why);
}

/* The old master may still take writes, and every one of them will be thrown away. */
static void on_master_moved(void *context)
{
    struct link *link = context;

    backoff_reset(&link->connecting.backoff);
    if (link->master)
        connection_fail(link->connection, "the Sentinels have chosen another master");
    else
        timer_set(link->connecting.timer, 0);
}

static void connect_link(void *context)
{
    struct link *link = context;
    const struct link_setup *setup = &link->setup;
    const char *socket = setup->private_redis ? private_redis_socket(setup->private_redis)
                                              : setup->config->socket_path;
    struct error error;

    if (setup->starts_private_redis && !private_redis_ensure(setup->private_redis, &error))
        connection_fail(link->connection, "%s", error.text);
    else if (socket)
        connection_open_socket(link->connection, socket);
    else if (link->sentinels)
        sentinels_search(link->sentinels);
    else
        connection_open(link->connection, &setup->config->address);
}

struct link *link_new(const struct link_setup *setup)
{
    const struct redis_config *config = setup->config;
    struct link *link = xcalloc(1, sizeof *link);

    link->setup = *setup;
    link->connection = connection_new(&(struct connection_setup){.loop = setup->loop,
                                                                 .tls = &config->tls,
                                                                 .username = config->username,
                                                                 .password = config->password,
                                                                 .database = (int)config->database,
                                                                 .opened = on_opened,
                                                                 .lost = on_lost,
                                                                 .context = link});
    if (config->sentinels.count)
        link->sentinels = sentinels_new(&(struct sentinels_setup){.loop = setup->loop,
                                                                  .config = config,
                                                                  .grace_ms = SENTINEL_GRACE_MS,
                                                                  .found = on_master_found,
                                                                  .moved = on_master_moved,
                                                                  .context = link});
    retry_init(&link->connecting, setup->loop, connect_link, link);
    link->connecting.backoff = (struct backoff){.first_ms = 20, .ceiling_ms = 2 * SECOND_MS};
    retry_start(&link->connecting);
    return link;
}

void link_free(struct link *link)
{
    connection_free(link->connection);
    sentinels_free(link->sentinels);
    retry_destroy(&link->connecting);
    free(link);
}

bool link_is_up(const struct link *link)
{
    return link->up_since && connection_is_open(link->connection);
}

bool link_is_busy(const struct link *link)
{
    return connection_is_busy(link->connection);
}

struct call *link_send(struct link *link, const struct string_list *command, link_reply_fn *done,
                       void *context)
{
    assert(link_is_up(link));
    return connection_send(link->connection, (const char **)command->items, command->count, done,
                           context);
}

struct call *link_eval(struct link *link, const char *source, size_t key_count,
                       const struct words *words, link_reply_fn *done, void *context)
{
    assert(link_is_up(link));
    return connection_eval(link->connection, source, key_count, words, done, context);
}
