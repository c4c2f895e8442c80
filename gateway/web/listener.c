#include "gateway/web/listener.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>
#include <string.h>
#include <utlist.h>

#include "gateway/config/url.h"
#include "protocol/base/clock.h"
#include "protocol/base/timer.h"

#define MAX_CONNECTIONS 64
#define MAX_HEAD_BYTES (16 * KIB)
#define MAX_BODY_BYTES KIB
#define MAX_RECEIVED_BYTES (64 * KIB) /* evhttp has no limit for what frames or follows a body */
#define REQUEST_MS (5 * SECOND_MS)
#define ANSWER_MS (30 * SECOND_MS)
#define ACCEPT_GAP_MS 2
#define ACCEPT_RETRY_MS SECOND_MS
#define BACKLOG 512

struct listener {
    struct loop *loop;
    struct evhttp *http;
    struct evconnlistener *socket;
    exchange_fn *handle;
    void *context;

    struct bufferevent *newcomer; /* just accepted, and not yet among the exchanges */
    struct event *adoption;
    struct timer *gate;
    struct exchange *exchanges; /* oldest first */
    size_t count;
};

struct exchange {
    struct listener *listener;
    struct evhttp_connection *connection;
    struct evhttp_request *request; /* from when it is whole until it is answered */
    struct call *call;
    struct timer *deadline;
    size_t received;
    struct exchange *prev, *next;
};

static struct evbuffer *input_of(const struct exchange *exchange)
{
    return bufferevent_get_input(evhttp_connection_get_bufferevent(exchange->connection));
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    struct exchange *exchange = context;

    (void)input;
    exchange->received += change->n_added;
    if (exchange->received <= MAX_RECEIVED_BYTES)
        return;
    /* More input would set the timer anew in each turn, just before it fires. */
    bufferevent_disable(evhttp_connection_get_bufferevent(exchange->connection), EV_READ);
    timer_set(exchange->deadline, 0);
}

static void on_closed(struct evhttp_connection *connection, void *context)
{
    struct exchange *exchange = context;

    (void)connection;
    call_cancel(&exchange->call);
    /* When a connection breaks, evhttp leaves its unanswered request to us. */
    if (exchange->request && !evhttp_request_get_connection(exchange->request))
        evhttp_request_free(exchange->request);
    evbuffer_remove_cb(input_of(exchange), on_input, exchange);
    DL_DELETE(exchange->listener->exchanges, exchange);
    exchange->listener->count--;
    timer_free(exchange->deadline);
    free(exchange);
}

static void hang_up(void *context)
{
    struct exchange *exchange = context;

    evhttp_connection_free(exchange->connection);
}

/* Whoever has been slow for longest goes, so that idle connections cannot lock out a probe. If all
 * the others wait for us, that is the newcomer. */
static void make_room(struct listener *listener)
{
    struct exchange *exchange = listener->exchanges;

    while (exchange->request && exchange->next)
        exchange = exchange->next;
    hang_up(exchange);
}

/* evhttp 2.1 shows a connection only with its first whole request. Until then it can be found as
 * the argument of its bufferevent's callbacks, which are cleared if evhttp gave it up. */
static void adopt(evutil_socket_t fd, short what, void *context)
{
    struct listener *listener = context;
    void *connection;

    (void)fd;
    (void)what;
    bufferevent_getcb(listener->newcomer, NULL, NULL, NULL, &connection);
    bufferevent_decref(listener->newcomer);
    timer_set(listener->gate, ACCEPT_GAP_MS);
    if (!connection)
        return;

    struct exchange *exchange = xcalloc(1, sizeof *exchange);
    exchange->listener = listener;
    exchange->connection = connection;
    exchange->deadline = timer_new(listener->loop, hang_up, exchange);
    timer_set(exchange->deadline, REQUEST_MS);
    evhttp_connection_set_closecb(connection, on_closed, exchange);
    allocated(evbuffer_add_cb(input_of(exchange), on_input, exchange));
    DL_APPEND(listener->exchanges, exchange);
    if (++listener->count > MAX_CONNECTIONS)
        make_room(listener);
}

/* The adoption runs in this same turn of the loop, before anything is read. */
static struct bufferevent *on_accepted(struct event_base *events, void *context)
{
    struct listener *listener = context;

    evconnlistener_disable(listener->socket);
    timer_stop(listener->gate);
    listener->newcomer = allocated(bufferevent_socket_new(events, -1, BEV_OPT_CLOSE_ON_FREE));
    bufferevent_incref(listener->newcomer);
    event_active(listener->adoption, 0, 0);
    return listener->newcomer;
}

/* Out of descriptors, the socket would stay readable and the loop would spin. */
static void on_accept_failed(struct evconnlistener *socket, void *http)
{
    (void)http;
    evconnlistener_disable(socket);
}

/* It repeats, since on_accept_failed() has no way to reach the timer. */
static void open_gate(void *context)
{
    struct listener *listener = context;

    evconnlistener_enable(listener->socket);
    timer_set(listener->gate, ACCEPT_RETRY_MS);
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct listener *listener = context;
    struct exchange *exchange = listener->exchanges;

    while (exchange->connection != evhttp_request_get_connection(request))
        exchange = exchange->next;
    exchange->request = request;
    timer_set(exchange->deadline, ANSWER_MS);
    listener->handle(listener->context, exchange);
}

static struct evconnlistener *open_socket(struct loop *loop, const struct url *url,
                                          struct error *error)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    /* The configuration took this name for loopback, so no resolver may say otherwise. */
    const char *host = strcasecmp(url->host, "localhost") == 0 ? "127.0.0.1" : url->host;
    char *port = xasprintf("%d", url->port);
    struct addrinfo *found;
    int failure = getaddrinfo(host, port, &hints, &found);

    free(port);
    if (failure) {
        error_write(error, "%s", gai_strerror(failure));
        return NULL;
    }
    struct evconnlistener *socket = evconnlistener_new_bind(
        loop->events, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
        BACKLOG, found->ai_addr, (int)found->ai_addrlen);
    if (!socket)
        error_write(error, "%s", strerror(errno));
    freeaddrinfo(found);
    return socket;
}

struct listener *listener_new(struct loop *loop, const char *address, exchange_fn *handle,
                              void *context, struct error *error)
{
    struct url url;
    struct evconnlistener *socket =
        url_parse_address(address, &url, error) ? open_socket(loop, &url, error) : NULL;

    url_clear(&url);
    if (!socket)
        return NULL;

    struct listener *listener = xcalloc(1, sizeof *listener);
    *listener = (struct listener){.loop = loop,
                                  .http = allocated(evhttp_new(loop->events)),
                                  .socket = socket,
                                  .handle = handle,
                                  .context = context,
                                  .adoption = allocated(evtimer_new(loop->events, adopt, listener)),
                                  .gate = timer_new(loop, open_gate, listener)};
    evhttp_set_allowed_methods(listener->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST);
    evhttp_set_max_headers_size(listener->http, MAX_HEAD_BYTES);
    evhttp_set_max_body_size(listener->http, MAX_BODY_BYTES);
    evhttp_set_bevcb(listener->http, on_accepted, listener);
    evhttp_set_gencb(listener->http, on_request, listener);
    allocated(evhttp_bind_listener(listener->http, socket));
    evconnlistener_set_error_cb(socket, on_accept_failed);
    open_gate(listener);
    return listener;
}

void listener_free(struct listener *listener)
{
    evhttp_free(listener->http);
    event_free(listener->adoption);
    timer_free(listener->gate);
    free(listener);
}

bool exchange_is_post(const struct exchange *exchange)
{
    return evhttp_request_get_command(exchange->request) == EVHTTP_REQ_POST;
}

const char *exchange_path(const struct exchange *exchange)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(exchange->request));

    return path ? path : "";
}

const char *exchange_query(const struct exchange *exchange)
{
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(exchange->request));

    return query ? query : "";
}

const char *exchange_peer(const struct exchange *exchange)
{
    char *address;
    uint16_t port;

    evhttp_connection_get_peer(exchange->connection, &address, &port);
    return address;
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(exchange->request), name);
}

void exchange_await(struct exchange *exchange, struct call *call)
{
    exchange->call = call;
}

void exchange_add_header(struct exchange *exchange, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(exchange->request), name, value);
}

void exchange_answer(struct exchange *exchange, enum status status, const char *type,
                     const char *body)
{
    struct evhttp_request *request = exchange->request;

    exchange_add_header(exchange, "Content-Type", type);
    exchange_add_header(exchange, "Connection", "close");
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), body, strlen(body));
    exchange->request = NULL;
    exchange->call = NULL;
    evhttp_send_reply(request, (int)status, NULL, NULL);
}

void exchange_answer_json(struct exchange *exchange, enum status status, json_object *document)
{
    exchange_answer(exchange, status, "application/json", json_print(document));
}

void exchange_refuse(struct exchange *exchange, enum status status, const char *format, ...)
{
    json_object *document = json_new_object();
    struct error why;
    va_list arguments;

    va_start(arguments, format);
    error_vset(&why, format, arguments);
    va_end(arguments);
    json_set_string(document, "error", why.text);
    exchange_answer_json(exchange, status, document);
    json_object_put(document);
}
