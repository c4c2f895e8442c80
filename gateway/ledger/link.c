#include "gateway/ledger/link.h"

#include <assert.h>
#include <event2/event.h>
#include <hiredis/adapters/libevent.h>
#include <hiredis/async.h>
#include <netdb.h>
#include <string.h>

#include "protocol/base/errand.h"
#include "protocol/base/worker.h"

#define SILENCE_MS (4 * SECOND_MS) /* hiredis 0.14 has no timeouts of its own */

struct link {
    struct link_setup setup;
    struct errand connecting; /* its call is the name look-up */
    unsigned tries;
    redisAsyncContext *redis; /* NULL between tries */
    bool up;
    int64_t up_since; /* 0 unless this try got that far */
    size_t unanswered;
    struct timer *watchdog;
    struct timer *fall; /* takes the link down, outside any callback of hiredis */
    struct error why;
};

struct command {
    struct call call;
    struct link *link;
    link_reply_fn *done;
    void *context;
};

struct lookup {
    char *host;
    unsigned turn; /* a name may have several addresses, and each gets its turn */
    char address[NI_MAXHOST];
    int failure;
};

/* The first reason is the one that counts. */
static PRINTF_LIKE(2, 3) void fail(struct link *link, const char *format, ...)
{
    va_list arguments;

    if (timer_is_set(link->fall))
        return;
    va_start(arguments, format);
    error_vset(&link->why, format, arguments);
    va_end(arguments);
    link->up = false;
    timer_set(link->fall, 0);
}

static void disconnect(struct link *link)
{
    redisAsyncContext *redis = link->redis;

    link->redis = NULL;
    link->up = false;
    if (redis)
        redisAsyncFree(redis); /* which first answers the waiting commands with NULL */
    timer_stop(link->watchdog);
    timer_stop(link->fall);
}

static void on_fall(void *context)
{
    struct link *link = context;

    disconnect(link);
    /* A Redis that takes connections but no writes must not be tried at full speed. */
    if (link->up_since && clock_steady_ms() - link->up_since > SILENCE_MS)
        backoff_reset(&link->connecting.backoff);
    link->up_since = 0;
    errand_retry(&link->connecting, 0);
    link->setup.lost(link->setup.context, link->why.text);
}

static void on_silence(void *link)
{
    fail(link, "it did not answer within %s", clock_format_duration(SILENCE_MS).text);
}

/* hiredis frees the context after either of these. */
static void on_disconnect(const redisAsyncContext *redis, int status)
{
    struct link *link = redis->data;

    (void)status;
    if (link->redis) {
        link->redis = NULL;
        fail(link, "%s", redis->c.errstr);
    }
}

static void on_connect(const redisAsyncContext *redis, int status)
{
    if (status != REDIS_OK)
        on_disconnect(redis, status);
}

static void on_reply(redisAsyncContext *redis, void *untyped, void *context)
{
    struct command *command = context;
    struct link *link = command->link;
    const redisReply *reply = untyped;

    if (--link->unanswered)
        timer_set(link->watchdog, SILENCE_MS);
    else
        timer_stop(link->watchdog);
    if (!reply && link->redis)
        fail(link, "%s", redis->c.errstr);
    else if (reply && reply->type == REDIS_REPLY_ERROR)
        fail(link, "%s", reply->str);

    /* After an error, later commands ran out of order, so their replies do not count either. */
    if (command->done)
        command->done(command->context, timer_is_set(link->fall) ? NULL : reply);
    free(command);
}

static void stop_listening(struct call *call)
{
    ((struct command *)call)->done = NULL;
}

static struct call *send_words(struct link *link, const char **words, size_t count,
                               link_reply_fn *done, void *context)
{
    struct command *command = xcalloc(1, sizeof *command);

    *command = (struct command){{stop_listening}, link, done, context};
    if (redisAsyncCommandArgv(link->redis, on_reply, command, (int)count, words, NULL) != REDIS_OK)
        allocated(NULL); /* the only way for it to fail on a live context */
    link->unanswered++;
    timer_ensure(link->watchdog, SILENCE_MS);
    return &command->call;
}

struct call *link_send(struct link *link, const struct string_list *command, link_reply_fn *done,
                       void *context)
{
    assert(link->up);
    return send_words(link, (const char **)command->items, command->count, done, context);
}

static void on_greeted(void *context, const redisReply *reply)
{
    struct link *link = context;

    if (!reply)
        return;
    link->up = true;
    link->up_since = clock_steady_ms();
    link->setup.connected(link->setup.context);
}

static void greet(struct link *link)
{
    const struct redis_config *config = link->setup.config;
    char *database = xasprintf("%d", config->database);

    if (config->username && config->password)
        send_words(link, (const char *[]){"AUTH", config->username, config->password}, 3, NULL,
                   NULL);
    else if (config->password)
        send_words(link, (const char *[]){"AUTH", config->password}, 2, NULL, NULL);
    if (config->database)
        send_words(link, (const char *[]){"SELECT", database}, 2, NULL, NULL);
    send_words(link, (const char *[]){"PING"}, 1, on_greeted, link);
    free(database);
}

static void adopt(struct link *link, redisAsyncContext *redis)
{
    if (redis->err) {
        fail(link, "%s", redis->errstr);
        redisAsyncFree(redis);
        return;
    }
    link->redis = redis;
    redis->data = link;
    redisLibeventAttach(redis, link->setup.loop->events);
    redisAsyncSetConnectCallback(redis, on_connect);
    redisAsyncSetDisconnectCallback(redis, on_disconnect);
    greet(link);
}

static void look_up(void *chore)
{
    struct lookup *lookup = chore;
    struct addrinfo *list;
    unsigned count = 1;

    lookup->failure =
        getaddrinfo(lookup->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &list);
    if (lookup->failure)
        return;
    struct addrinfo *chosen = list;
    for (const struct addrinfo *each = list->ai_next; each; each = each->ai_next)
        count++;
    for (unsigned i = 0; i < lookup->turn % count && chosen->ai_next; i++)
        chosen = chosen->ai_next;
    lookup->failure = getnameinfo(chosen->ai_addr, chosen->ai_addrlen, lookup->address,
                                  sizeof lookup->address, NULL, 0, NI_NUMERICHOST);
    freeaddrinfo(list);
}

static void release_lookup(void *chore)
{
    free(((struct lookup *)chore)->host);
    free(chore);
}

static void on_looked_up(void *context, void *chore)
{
    struct link *link = context;
    struct lookup *lookup = chore;

    link->connecting.call = NULL;
    if (lookup->failure)
        fail(link, "cannot look up %s: %s", lookup->host, gai_strerror(lookup->failure));
    else
        adopt(link, allocated(redisAsyncConnect(lookup->address, link->setup.config->port)));
}

static void connect_link(void *context)
{
    static const struct chore_type lookup_type = {look_up, release_lookup};
    struct link *link = context;
    const struct link_setup *setup = &link->setup;
    const char *socket = setup->private_redis ? private_redis_socket(setup->private_redis)
                                              : setup->config->socket_path;
    struct error error;

    if (setup->starts_private_redis && !private_redis_ensure(setup->private_redis, &error)) {
        fail(link, "%s", error.text);
    } else if (socket) {
        adopt(link, allocated(redisAsyncConnectUnix(socket)));
    } else { /* hiredis would look the name up on the loop */
        struct lookup *lookup = xcalloc(1, sizeof *lookup);

        lookup->host = xstrdup(setup->config->host);
        lookup->turn = link->tries++;
        link->connecting.call = worker_run(setup->loop, &lookup_type, lookup, on_looked_up, link);
    }
}

struct link *link_new(const struct link_setup *setup)
{
    struct link *link = xcalloc(1, sizeof *link);

    link->setup = *setup;
    link->watchdog = timer_new(setup->loop, on_silence, link);
    link->fall = timer_new(setup->loop, on_fall, link);
    errand_init(&link->connecting, setup->loop, connect_link, link);
    link->connecting.backoff = (struct backoff){.first_ms = 20, .ceiling_ms = 2 * SECOND_MS};
    errand_start(&link->connecting);
    return link;
}

void link_free(struct link *link)
{
    disconnect(link);
    errand_destroy(&link->connecting);
    timer_free(link->watchdog);
    timer_free(link->fall);
    free(link);
}

bool link_is_up(const struct link *link)
{
    return link->up;
}

bool link_is_busy(const struct link *link)
{
    return link->unanswered > 0;
}

const redisReply *reply_item(const redisReply *reply, size_t index)
{
    return reply && reply->type == REDIS_REPLY_ARRAY && index < reply->elements
               ? reply->element[index]
               : NULL;
}

const char *reply_text(const redisReply *reply)
{
    return reply && reply->type == REDIS_REPLY_STRING ? reply->str : NULL;
}
