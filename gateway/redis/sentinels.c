#include "gateway/redis/sentinels.h"

#include "gateway/redis/connection.h"
#include "protocol/base/buffer.h"
#include "protocol/base/retry.h"
#include "protocol/base/text.h"

#define POLL_MS 200

struct nomination {
    struct redis_address address;
    int64_t epoch; /* rises with each failover */
};

struct sentinel {
    struct sentinels *all;
    const struct redis_address *address;
    struct connection *connection;
    struct retry asking; /* its timer is set whenever nothing else is under way */
    bool is_awaited;     /* by the search */
    int64_t next_epoch;  /* of the answer that is half there */
    bool has_answer;
    struct nomination answer;
    struct error trouble; /* why it has none */
};

struct sentinels {
    struct sentinels_setup setup;
    struct sentinel *each;
    size_t count;
    bool is_searching;
    struct timer *conclusion;
    bool is_watching;
    struct nomination master;
};

static void describe_troubles(const struct sentinels *sentinels, struct buffer *text)
{
    const struct redis_config *config = sentinels->setup.config;

    buffer_printf(text, "no Sentinel names the master \"%s\"", config->master);
    for (size_t i = 0; i < sentinels->count; i++)
        buffer_printf(text, "; %s: %s", config->sentinels.items[i],
                      sentinels->each[i].trouble.text);
}

static void conclude(void *context)
{
    struct sentinels *sentinels = context;
    const struct sentinels_setup *setup = &sentinels->setup;
    const struct nomination *best = NULL;
    struct buffer why = {0};

    for (size_t i = 0; i < sentinels->count; i++) {
        const struct sentinel *sentinel = &sentinels->each[i];

        if (sentinel->has_answer && (!best || sentinel->answer.epoch > best->epoch))
            best = &sentinel->answer;
    }
    sentinels->is_searching = false;
    sentinels->is_watching = best && setup->moved;
    if (best) {
        text_replace(&sentinels->master.address.host, best->address.host);
        sentinels->master.address.port = best->address.port;
        sentinels->master.epoch = best->epoch;
        setup->found(setup->context, &sentinels->master.address, NULL);
    } else {
        describe_troubles(sentinels, &why);
        setup->found(setup->context, NULL, buffer_text(&why));
        buffer_clear(&why);
    }
}

static void advance_search(struct sentinels *sentinels, struct sentinel *heard)
{
    bool awaits_any = false;

    heard->is_awaited = false;
    for (size_t i = 0; i < sentinels->count; i++)
        awaits_any |= sentinels->each[i].is_awaited;
    if (!awaits_any)
        timer_set(sentinels->conclusion, 0);
    else if (heard->has_answer)
        timer_ensure(sentinels->conclusion, sentinels->setup.grace_ms);
}

static bool replaces(const struct nomination *named, const struct nomination *master)
{
    return named->epoch > master->epoch && (named->address.port != master->address.port ||
                                            !text_equal(named->address.host, master->address.host));
}

static void hear(struct sentinel *sentinel)
{
    struct sentinels *sentinels = sentinel->all;

    if (sentinels->is_searching) {
        advance_search(sentinels, sentinel);
    } else if (sentinels->is_watching && sentinel->has_answer &&
               replaces(&sentinel->answer, &sentinels->master)) {
        sentinels->is_watching = false;
        sentinels->setup.moved(sentinels->setup.context);
    }
}

static void on_address(void *context, const redisReply *reply)
{
    struct sentinel *sentinel = context;
    const char *host = reply_text(reply_item(reply, 0)), *port = reply_text(reply_item(reply, 1));

    if (!reply)
        return;
    if (!host || !port) {
        connection_fail(sentinel->connection, "its answer is not a host and a port");
        return;
    }
    text_replace(&sentinel->answer.address.host, host);
    sentinel->answer.address.port = (int)strtol(port, NULL, 10);
    sentinel->answer.epoch = sentinel->next_epoch;
    sentinel->has_answer = true;
    backoff_reset(&sentinel->asking.backoff);
    timer_set(sentinel->asking.timer, POLL_MS);
    hear(sentinel);
}

static void send_question(struct sentinel *sentinel, const char *question,
                          connection_reply_fn *done)
{
    const char *words[] = {"SENTINEL", question, sentinel->all->setup.config->master};

    connection_send(sentinel->connection, words, COUNT_OF(words), done, sentinel);
}

/* This reply has an address too, but it stays the old one until the last replica has followed. */
static void on_epoch(void *context, const redisReply *reply)
{
    struct sentinel *sentinel = context;
    const char *epoch = reply_field(reply, "config-epoch");

    if (!reply)
        return;
    sentinel->next_epoch = epoch ? strtoll(epoch, NULL, 10) : 0;
    send_question(sentinel, "GET-MASTER-ADDR-BY-NAME", on_address);
}

static void ask(void *context)
{
    struct sentinel *sentinel = context;

    if (connection_is_open(sentinel->connection))
        send_question(sentinel, "MASTER", on_epoch);
    else
        connection_open(sentinel->connection, sentinel->address);
}

static void on_lost(void *context, const char *why)
{
    struct sentinel *sentinel = context;

    sentinel->has_answer = false;
    error_write(&sentinel->trouble, "%s", why);
    retry_later(&sentinel->asking, 0);
    hear(sentinel);
}

void sentinels_search(struct sentinels *sentinels)
{
    sentinels->is_searching = true;
    for (size_t i = 0; i < sentinels->count; i++) {
        struct sentinel *sentinel = &sentinels->each[i];

        sentinel->is_awaited = true;
        sentinel->has_answer = false;
        error_write(&sentinel->trouble, "it has not answered");
        if (retry_is_active(&sentinel->asking))
            timer_set(sentinel->asking.timer, 0);
    }
}

const char *sentinels_trouble(const struct sentinels *sentinels, size_t index)
{
    return sentinels->each[index].has_answer ? NULL : sentinels->each[index].trouble.text;
}

struct sentinels *sentinels_new(const struct sentinels_setup *setup)
{
    const struct redis_config *config = setup->config;
    struct sentinels *sentinels = xcalloc(1, sizeof *sentinels);

    sentinels->setup = *setup;
    sentinels->conclusion = timer_new(setup->loop, conclude, sentinels);
    sentinels->count = config->sentinels.count;
    sentinels->each = xcalloc(sentinels->count, sizeof *sentinels->each);
    for (size_t i = 0; i < sentinels->count; i++) {
        struct sentinel *sentinel = &sentinels->each[i];

        sentinel->all = sentinels;
        sentinel->address = &config->sentinel_addresses[i];
        sentinel->connection =
            connection_new(&(struct connection_setup){.loop = setup->loop,
                                                      .tls = &config->tls,
                                                      .username = config->sentinel_username,
                                                      .password = config->sentinel_password,
                                                      .opened = ask,
                                                      .lost = on_lost,
                                                      .context = sentinel});
        retry_init(&sentinel->asking, setup->loop, ask, sentinel);
        retry_start(&sentinel->asking);
    }
    return sentinels;
}

void sentinels_free(struct sentinels *sentinels)
{
    if (!sentinels)
        return;
    for (size_t i = 0; i < sentinels->count; i++) {
        connection_free(sentinels->each[i].connection);
        retry_destroy(&sentinels->each[i].asking);
        free(sentinels->each[i].answer.address.host);
    }
    timer_free(sentinels->conclusion);
    free(sentinels->master.address.host);
    free(sentinels->each);
    free(sentinels);
}
