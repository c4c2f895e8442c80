#include "gateway/redis/connection.h"

#include <assert.h>
#include <event2/event.h>
#include <hiredis/adapters/libevent.h>
#include <hiredis/async.h>
#include <netdb.h>
#include <utlist.h>

#include "gateway/redis/tls.h"
#include "protocol/base/text.h"
#include "protocol/base/timer.h"
#include "protocol/base/worker.h"

/* hiredis moves all of its output buffer at each write, so it gets no more while it has this much.
 */
#define MAX_BYTES_UNDER_WAY MIB

/* Looking the name up and reading the certificates would stall the loop. Both are done anew for
 * each connection, so a changed address or file needs no restart. */
struct resolved_address {
    bool is_ready;
    struct error error;      /* why not */
    char number[NI_MAXHOST]; /* the host's numeric address */
    int port;
    struct tls *tls; /* NULL for plain text; `done` may take it */
};

typedef void resolved_fn(void *context, struct resolved_address *resolved);

struct resolving {
    struct resolved_address resolved;
    char *host;
    unsigned turn;
    struct redis_tls tls;
    resolved_fn *done;
};

/* 0, or the code for gai_strerror(). */
static int look_up(const char *host, unsigned turn, char number[NI_MAXHOST])
{
    struct addrinfo *list;
    unsigned count = 1;
    int failure = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &list);

    if (failure)
        return failure;
    struct addrinfo *chosen = list;
    for (const struct addrinfo *each = list->ai_next; each; each = each->ai_next)
        count++;
    for (unsigned i = 0; i < turn % count && chosen->ai_next; i++)
        chosen = chosen->ai_next;
    failure = getnameinfo(chosen->ai_addr, chosen->ai_addrlen, number, NI_MAXHOST, NULL, 0,
                          NI_NUMERICHOST);
    freeaddrinfo(list);
    return failure;
}

static void resolve(void *payload)
{
    struct resolving *resolving = payload;
    struct resolved_address *resolved = &resolving->resolved;
    int failure = look_up(resolving->host, resolving->turn, resolved->number);

    if (failure) {
        error_write(&resolved->error, "cannot look up %s: %s", resolving->host,
                    gai_strerror(failure));
        return;
    }
    if (resolving->tls.is_on)
        resolved->tls = tls_new(&resolving->tls, resolving->host, &resolved->error);
    resolved->is_ready = resolved->tls || !resolving->tls.is_on;
}

static void resolving_free(void *payload)
{
    struct resolving *resolving = payload;

    tls_free(resolving->resolved.tls);
    free(resolving->tls.ca_file);
    free(resolving->tls.cert_file);
    free(resolving->tls.key_file);
    free(resolving->host);
    free(resolving);
}

static void on_resolving_done(void *context, void *payload)
{
    struct resolving *resolving = payload;

    resolving->done(context, &resolving->resolved);
}

/* A name may have several addresses, and a rising `turn` gives each its turn. */
static struct call *resolve_address(struct loop *loop, const struct redis_address *address,
                                    unsigned turn, const struct redis_tls *tls, resolved_fn *done,
                                    void *context)
{
    static const struct work_type type = {resolve, resolving_free};
    struct resolving *resolving = xcalloc(1, sizeof *resolving);

    resolving->resolved.port = address->port;
    resolving->host = xstrdup(address->host);
    resolving->turn = turn;
    resolving->tls = (struct redis_tls){tls->is_on, xstrdup(tls->ca_file), xstrdup(tls->cert_file),
                                        xstrdup(tls->key_file)};
    resolving->done = done;
    return worker_run(loop, &type, resolving, on_resolving_done, context);
}

struct connection {
    struct connection_setup setup;
    unsigned tries;
    struct call *resolving;
    struct tls *tls;          /* NULL for plain text */
    redisAsyncContext *redis; /* NULL between tries */
    bool open;
    size_t unanswered;
    int64_t bytes_under_way;
    struct sent_command *queued; /* not yet given to hiredis */
    struct timer *watchdog;
    struct timer *closing; /* closes it, outside any callback of hiredis */
    struct error why;
};

struct sent_command {
    struct call call;
    struct connection *connection;
    connection_reply_fn *done;
    void *context;
    char *text; /* while it is queued */
    int length;
    struct sent_command *prev, *next;
};

void connection_fail(struct connection *connection, const char *format, ...)
{
    va_list arguments;

    if (timer_is_set(connection->closing))
        return;
    va_start(arguments, format);
    error_vset(&connection->why, format, arguments);
    va_end(arguments);
    connection->open = false;
    timer_set(connection->closing, 0);
}

static void fail_as_hiredis_says(struct connection *connection, const redisAsyncContext *redis)
{
    struct error why;

    if (!connection->tls || !tls_explain(connection->tls, &why))
        error_write(&why, "%s", redis->c.errstr);
    connection_fail(connection, "%s", why.text);
}

static void drop_queued(struct connection *connection)
{
    struct sent_command *command;

    while ((command = connection->queued)) {
        DL_DELETE(connection->queued, command);
        connection->unanswered--;
        if (command->done)
            command->done(command->context, NULL);
        redisFreeCommand(command->text);
        free(command);
    }
}

static void disconnect(struct connection *connection)
{
    redisAsyncContext *redis = connection->redis;

    call_cancel(&connection->resolving);
    connection->redis = NULL;
    connection->open = false;
    if (redis)
        redisAsyncFree(redis); /* which first answers the waiting commands with NULL */
    drop_queued(connection);
    tls_free(connection->tls);
    connection->tls = NULL;
    timer_stop(connection->watchdog);
    timer_stop(connection->closing);
}

static void on_closing_due(void *context)
{
    struct connection *connection = context;

    disconnect(connection);
    connection->setup.lost(connection->setup.context, connection->why.text);
}

static void on_silence(void *connection)
{
    connection_fail(connection, "it did not answer within %s",
                    clock_format_duration(CONNECTION_SILENCE_MS).text);
}

/* hiredis frees the context after either of these. */
static void on_disconnect(const redisAsyncContext *redis, int status)
{
    struct connection *connection = redis->data;

    (void)status;
    if (connection->redis) {
        connection->redis = NULL;
        fail_as_hiredis_says(connection, redis);
    }
}

static void on_connect(const redisAsyncContext *redis, int status)
{
    if (status != REDIS_OK)
        on_disconnect(redis, status);
}

static void send_queued(struct connection *connection);

static void on_reply(redisAsyncContext *redis, void *untyped, void *context)
{
    struct sent_command *command = context;
    struct connection *connection = command->connection;
    const redisReply *reply = untyped;

    connection->bytes_under_way -= command->length;
    if (--connection->unanswered)
        timer_set(connection->watchdog, CONNECTION_SILENCE_MS);
    else
        timer_stop(connection->watchdog);
    if (!reply && connection->redis)
        fail_as_hiredis_says(connection, redis);
    else if (reply && reply->type == REDIS_REPLY_ERROR)
        connection_fail(connection, "%s", reply->str);

    /* After an error, later commands ran out of order, so their replies do not count either. */
    if (command->done)
        command->done(command->context, timer_is_set(connection->closing) ? NULL : reply);
    free(command);
    send_queued(connection);
}

static void send_queued(struct connection *connection)
{
    struct sent_command *command;

    while ((command = connection->queued) && connection->bytes_under_way < MAX_BYTES_UNDER_WAY &&
           connection->redis && !timer_is_set(connection->closing)) {
        DL_DELETE(connection->queued, command);
        if (redisAsyncFormattedCommand(connection->redis, on_reply, command, command->text,
                                       (size_t)command->length) != REDIS_OK)
            allocated(NULL); /* the only way for it to fail on a live context */
        redisFreeCommand(command->text);
        connection->bytes_under_way += command->length;
    }
}

static void stop_listening(struct call *call)
{
    ((struct sent_command *)call)->done = NULL;
}

static struct call *send_words(struct connection *connection, const char **words, size_t count,
                               connection_reply_fn *done, void *context)
{
    struct sent_command *command = xcalloc(1, sizeof *command);

    *command = (struct sent_command){
        .call = {stop_listening}, .connection = connection, .done = done, .context = context};
    command->length = (int)redisFormatCommandArgv(&command->text, (int)count, words, NULL);
    allocated(command->length < 0 ? NULL : command->text);
    DL_APPEND(connection->queued, command);
    send_queued(connection);
    connection->unanswered++;
    timer_ensure(connection->watchdog, CONNECTION_SILENCE_MS);
    return &command->call;
}

struct call *connection_send(struct connection *connection, const char **words, size_t count,
                             connection_reply_fn *done, void *context)
{
    assert(connection->open);
    return send_words(connection, words, count, done, context);
}

static void on_logged_in(void *context, const redisReply *reply)
{
    struct connection *connection = context;

    if (!reply)
        return;
    connection->open = true;
    connection->setup.opened(connection->setup.context);
}

static void log_in(struct connection *connection)
{
    const struct connection_setup *setup = &connection->setup;
    char *database = xasprintf("%d", setup->database);

    if (setup->username && setup->password)
        send_words(connection, (const char *[]){"AUTH", setup->username, setup->password}, 3, NULL,
                   NULL);
    else if (setup->password)
        send_words(connection, (const char *[]){"AUTH", setup->password}, 2, NULL, NULL);
    if (setup->database)
        send_words(connection, (const char *[]){"SELECT", database}, 2, NULL, NULL);
    send_words(connection, (const char *[]){"PING"}, 1, on_logged_in, connection);
    free(database);
}

static void adopt(struct connection *connection, redisAsyncContext *redis)
{
    if (redis->err || (connection->tls && !tls_start(connection->tls, &redis->c))) {
        fail_as_hiredis_says(connection, redis);
        redisAsyncFree(redis);
        return;
    }
    connection->redis = redis;
    redis->data = connection;
    redisLibeventAttach(redis, connection->setup.loop->events);
    redisAsyncSetConnectCallback(redis, on_connect);
    redisAsyncSetDisconnectCallback(redis, on_disconnect);
    log_in(connection);
}

static void on_address_resolved(void *context, struct resolved_address *resolved)
{
    struct connection *connection = context;

    connection->resolving = NULL;
    if (!resolved->is_ready) {
        connection_fail(connection, "%s", resolved->error.text);
        return;
    }
    connection->tls = resolved->tls;
    resolved->tls = NULL;
    adopt(connection, allocated(redisAsyncConnect(resolved->number, resolved->port)));
}

void connection_open(struct connection *connection, const struct redis_address *address)
{
    if (timer_is_set(connection->closing))
        return; /* it has just failed, and `lost` is on its way */
    connection->resolving = resolve_address(connection->setup.loop, address, connection->tries++,
                                            connection->setup.tls, on_address_resolved, connection);
}

void connection_open_socket(struct connection *connection, const char *path)
{
    adopt(connection, allocated(redisAsyncConnectUnix(path)));
}

struct connection *connection_new(const struct connection_setup *setup)
{
    struct connection *connection = xcalloc(1, sizeof *connection);

    connection->setup = *setup;
    connection->watchdog = timer_new(setup->loop, on_silence, connection);
    connection->closing = timer_new(setup->loop, on_closing_due, connection);
    return connection;
}

void connection_free(struct connection *connection)
{
    disconnect(connection);
    timer_free(connection->watchdog);
    timer_free(connection->closing);
    free(connection);
}

bool connection_is_open(const struct connection *connection)
{
    return connection->open;
}

bool connection_is_busy(const struct connection *connection)
{
    return connection->unanswered > 0;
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

char *reply_field(const redisReply *names_and_values, const char *name)
{
    for (size_t i = 0; reply_item(names_and_values, i + 1); i += 2)
        if (text_equal(reply_text(reply_item(names_and_values, i)), name))
            return reply_item(names_and_values, i + 1)->str;
    return NULL;
}
