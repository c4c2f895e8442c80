/* The socket is a bufferevent, with or without TLS, and hiredis only reads the replies.
 * Its own connections have no TLS in the version that Debian ships. */
#include "gateway/redis/connection.h"

#include <assert.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>
#include <utlist.h>

#include "gateway/redis/tls.h"
#include "protocol/base/text.h"
#include "protocol/base/timer.h"
#include "protocol/base/worker.h"

#define MAX_WRITE_BYTES MIB /* at a time */

/* Looking the name up and reading the certificates would stall the loop. Both are done anew for
 * each connection, so a changed address or file needs no restart. */
struct resolved_address {
    bool is_ready;
    struct error error; /* why not */
    struct sockaddr_storage address;
    socklen_t length;
    struct tls *tls; /* NULL for plain text; `done` may take it */
};

typedef void resolved_fn(void *context, struct resolved_address *resolved);

struct resolving {
    struct resolved_address resolved;
    char *host;
    char *port;
    unsigned turn;
    struct redis_tls tls;
    resolved_fn *done;
};

/* 0, or the code for gai_strerror(). */
static int look_up(struct resolving *resolving)
{
    struct addrinfo *list;
    unsigned count = 1;
    int failure = getaddrinfo(resolving->host, resolving->port,
                              &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &list);

    if (failure)
        return failure;
    struct addrinfo *chosen = list;
    for (const struct addrinfo *each = list->ai_next; each; each = each->ai_next)
        count++;
    for (unsigned i = 0; i < resolving->turn % count && chosen->ai_next; i++)
        chosen = chosen->ai_next;
    memcpy(&resolving->resolved.address, chosen->ai_addr, chosen->ai_addrlen);
    resolving->resolved.length = chosen->ai_addrlen;
    freeaddrinfo(list);
    return 0;
}

static void resolve(void *payload)
{
    struct resolving *resolving = payload;
    struct resolved_address *resolved = &resolving->resolved;
    int failure = look_up(resolving);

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
    free(resolving->port);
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

    resolving->port = xasprintf("%d", address->port);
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
    struct tls *tls; /* NULL for plain text */

    /* Between tries these are -1 and NULL. */
    int fd;
    struct event *connecting;
    struct bufferevent *stream;
    redisReader *reader;

    bool open;
    struct sent_command *unanswered; /* oldest first */
    struct timer *watchdog;
    struct timer *closing; /* closes it, outside any callback of the stream */
    struct error why;
};

struct sent_command {
    struct call call;
    connection_reply_fn *done;
    void *context;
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

static void answer_oldest(struct connection *connection, const redisReply *reply)
{
    struct sent_command *command = connection->unanswered;

    DL_DELETE(connection->unanswered, command);
    if (connection->unanswered)
        timer_set(connection->watchdog, CONNECTION_SILENCE_MS);
    else
        timer_stop(connection->watchdog);
    if (command->done)
        command->done(command->context, reply);
    free(command);
}

static void disconnect(struct connection *connection)
{
    call_cancel(&connection->resolving);
    connection->open = false;
    if (connection->connecting)
        event_free(connection->connecting);
    if (connection->stream)
        bufferevent_free(connection->stream);
    if (connection->reader)
        redisReaderFree(connection->reader);
    tls_free(connection->tls);
    if (connection->fd >= 0)
        close(connection->fd);
    connection->connecting = NULL;
    connection->stream = NULL;
    connection->reader = NULL;
    connection->tls = NULL;
    connection->fd = -1;
    while (connection->unanswered)
        answer_oldest(connection, NULL);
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

/* After an error, later commands ran out of order, so their replies do not count either. */
static void take_replies(struct connection *connection)
{
    while (!timer_is_set(connection->closing)) {
        void *untyped = NULL;

        if (redisReaderGetReply(connection->reader, &untyped) != REDIS_OK)
            connection_fail(connection, "%s", connection->reader->errstr);
        redisReply *reply = untyped;
        if (!reply)
            return;
        if (reply->type == REDIS_REPLY_ERROR)
            connection_fail(connection, "%s", reply->str);
        else if (!connection->unanswered)
            connection_fail(connection, "it sent a reply to no command");
        else
            answer_oldest(connection, reply);
        freeReplyObject(reply);
    }
}

static void on_readable(struct bufferevent *stream, void *context)
{
    struct connection *connection = context;
    char bytes[16 * KIB];

    for (size_t length; (length = bufferevent_read(stream, bytes, sizeof bytes));)
        redisReaderFeed(connection->reader, bytes, length);
    take_replies(connection);
}

static void on_stream_event(struct bufferevent *stream, short what, void *context)
{
    struct connection *connection = context;
    int cause = what & BEV_EVENT_ERROR ? errno : 0;
    struct error why;

    if (what & BEV_EVENT_CONNECTED)
        return;
    if (!connection->tls || !tls_explain(connection->tls, stream, &why))
        error_write(&why, "%s",
                    cause && !connection->tls ? strerror(cause) : "it closed the connection");
    connection_fail(connection, "%s", why.text);
}

static void stop_listening(struct call *call)
{
    ((struct sent_command *)call)->done = NULL;
}

/* A lack of memory is the only way for a write to the buffer to fail. */
static void check_written(int status)
{
    if (status < 0)
        allocated(NULL);
}

static struct call *await_reply(struct connection *connection, connection_reply_fn *done,
                                void *context)
{
    struct sent_command *command = xcalloc(1, sizeof *command);

    *command = (struct sent_command){.call = {stop_listening}, .done = done, .context = context};
    DL_APPEND(connection->unanswered, command);
    timer_ensure(connection->watchdog, CONNECTION_SILENCE_MS);
    return &command->call;
}

static struct call *send_words(struct connection *connection, const char **texts, size_t count,
                               connection_reply_fn *done, void *context)
{
    struct evbuffer *output = bufferevent_get_output(connection->stream);
    struct words words = {0};

    for (size_t i = 0; i < count; i++)
        words_add(&words, texts[i]);
    check_written(evbuffer_add_printf(output, "*%zu\r\n", count));
    check_written(evbuffer_add(output, words.text.data, words.text.length));
    words_clear(&words);
    return await_reply(connection, done, context);
}

struct call *connection_eval(struct connection *connection, const char *source, size_t key_count,
                             const struct words *words, connection_reply_fn *done, void *context)
{
    assert(connection->open);
    struct evbuffer *output = bufferevent_get_output(connection->stream);
    struct decimal keys = decimal_of((int64_t)key_count);
    size_t length = strlen(source);

    check_written(
        evbuffer_add_printf(output, "*%zu\r\n$4\r\nEVAL\r\n$%zu\r\n", 3 + words->count, length));
    check_written(evbuffer_add_reference(output, source, length, NULL, NULL));
    check_written(evbuffer_add_printf(output, "\r\n$%zu\r\n%s\r\n", strlen(keys.text), keys.text));
    check_written(evbuffer_add(output, buffer_text(&words->text), words->text.length));
    return await_reply(connection, done, context);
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

static void on_socket_connected(evutil_socket_t fd, short what, void *context)
{
    struct connection *connection = context;
    struct event_base *events = connection->setup.loop->events;
    int cause = 0;

    (void)what;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    if (cause) {
        connection_fail(connection, "%s", strerror(cause));
        return;
    }
    connection->reader = allocated(redisReaderCreate());
    connection->stream = connection->tls ? tls_start(connection->tls, events, fd)
                                         : allocated(bufferevent_socket_new(events, fd, 0));
    bufferevent_setcb(connection->stream, on_readable, NULL, on_stream_event, connection);
    bufferevent_set_max_single_write(connection->stream, MAX_WRITE_BYTES);
    bufferevent_enable(connection->stream, EV_READ);
    log_in(connection);
}

/* A bufferevent could connect by itself, but it would lose the reason for a failure. */
static void connect_socket(struct connection *connection, const void *address, socklen_t length)
{
    int family = ((const struct sockaddr *)address)->sa_family;

    connection->fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connection->fd < 0 ||
        (connect(connection->fd, address, length) != 0 && errno != EINPROGRESS)) {
        connection_fail(connection, "%s", strerror(errno));
        return;
    }
    if (family != AF_UNIX)
        setsockopt(connection->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    connection->connecting = allocated(event_new(connection->setup.loop->events, connection->fd,
                                                 EV_WRITE, on_socket_connected, connection));
    event_add(connection->connecting, NULL);
    timer_set(connection->watchdog, CONNECTION_SILENCE_MS);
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
    connect_socket(connection, &resolved->address, resolved->length);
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
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (strlen(path) >= sizeof address.sun_path) {
        connection_fail(connection, "the path of its socket is too long");
        return;
    }
    memcpy(address.sun_path, path, strlen(path) + 1);
    connect_socket(connection, &address, sizeof address);
}

struct connection *connection_new(const struct connection_setup *setup)
{
    struct connection *connection = xcalloc(1, sizeof *connection);

    connection->setup = *setup;
    connection->fd = -1;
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
    return connection->unanswered != NULL;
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
