/* evhttp 2.1 shows a connection only with its first whole request, and has no way to close one
 * before that. So each connection gets an evhttp of its own, which is freed to hang up. It borrows
 * the listening socket until it has accepted that one connection. */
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

struct web_listener {
    struct loop *loop;
    struct evconnlistener *socket; /* it only holds the descriptor */
    exchange_fn *handle;
    void *context;

    struct web_exchange *pending;         /* for the next connection; NULL between two */
    struct evhttp_bound_socket *acceptor; /* the new connection's */
    struct timer *admission;
    struct timer *gate;
    struct web_exchange *exchanges; /* oldest first */
    size_t count;
};

struct web_exchange {
    struct web_listener *listener;
    struct evhttp *http;
    struct bufferevent *stream;     /* evhttp's to free, so only for its own callbacks */
    struct evhttp_request *request; /* from when it is whole until it is answered */
    struct call *call;
    struct timer *deadline;
    size_t received;
    struct web_exchange *prev, *next;
};

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    struct web_exchange *exchange = context;

    (void)input;
    exchange->received += change->n_added;
    if (!change->n_added || exchange->received <= MAX_RECEIVED_BYTES)
        return;
    /* More input would set the timer anew in each turn, just before it fires. */
    bufferevent_disable(exchange->stream, EV_READ);
    timer_set(exchange->deadline, 0);
}

/* Only a connection that has brought a request tells of its end. The others wait for the deadline.
 */
static void on_closed(struct evhttp_connection *connection, void *context)
{
    struct web_exchange *exchange = context;

    (void)connection;
    call_cancel(&exchange->call);
    /* When a connection breaks, evhttp leaves its unanswered request to us. */
    if (exchange->request && !evhttp_request_get_connection(exchange->request))
        evhttp_request_free(exchange->request);
    exchange->request = NULL;
    timer_set(exchange->deadline, 0); /* evhttp cannot be freed from its own callback */
}

static void exchange_free(struct web_exchange *exchange)
{
    evhttp_free(exchange->http);
    timer_free(exchange->deadline);
    free(exchange);
}

static void hang_up(void *context)
{
    struct web_exchange *exchange = context;

    DL_DELETE(exchange->listener->exchanges, exchange);
    exchange->listener->count--;
    exchange_free(exchange);
}

/* Whoever has been slow for longest goes, so that idle connections cannot lock out a probe. If all
 * the others wait for us, that is the new connection. */
static void make_room(struct web_listener *listener)
{
    struct web_exchange *exchange = listener->exchanges;

    while (exchange->request && exchange->next)
        exchange = exchange->next;
    hang_up(exchange);
}

static void admit_next(void *context)
{
    struct web_listener *listener = context;
    struct web_exchange *exchange = listener->pending;

    evhttp_del_accept_socket(exchange->http, listener->acceptor);
    listener->pending = NULL;
    timer_set(listener->gate, ACCEPT_GAP_MS);
    timer_set(exchange->deadline, REQUEST_MS);
    DL_APPEND(listener->exchanges, exchange);
    if (++listener->count > MAX_CONNECTIONS)
        make_room(listener);
}

/* The admission is urgent, so it runs before anything is read. */
static struct bufferevent *on_accepted(struct event_base *events, void *context)
{
    struct web_listener *listener = context;
    struct web_exchange *exchange = listener->pending;

    evconnlistener_disable(evhttp_bound_socket_get_listener(listener->acceptor));
    timer_stop(listener->gate);
    timer_set(listener->admission, 0);
    exchange->stream = allocated(bufferevent_socket_new(events, -1, BEV_OPT_CLOSE_ON_FREE));
    allocated(evbuffer_add_cb(bufferevent_get_input(exchange->stream), on_input, exchange));
    return exchange->stream;
}

/* Out of descriptors, the socket would stay readable and the loop would spin. */
static void on_accept_failed(struct evconnlistener *socket, void *http)
{
    (void)http;
    evconnlistener_disable(socket);
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct web_exchange *exchange = context;

    exchange->request = request;
    evhttp_connection_set_closecb(evhttp_request_get_connection(request), on_closed, exchange);
    timer_set(exchange->deadline, ANSWER_MS);
    exchange->listener->handle(exchange->listener->context, exchange);
}

static void prepare_next(struct web_listener *listener)
{
    struct event_base *events = listener->loop->events;
    struct web_exchange *exchange = xcalloc(1, sizeof *exchange);
    struct evhttp *http = allocated(evhttp_new(events));
    struct evconnlistener *socket = allocated(evconnlistener_new(
        events, NULL, NULL, LEV_OPT_CLOSE_ON_EXEC, 0, evconnlistener_get_fd(listener->socket)));

    *exchange = (struct web_exchange){.listener = listener,
                                      .http = http,
                                      .deadline = timer_new(listener->loop, hang_up, exchange)};
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST);
    evhttp_set_max_headers_size(http, MAX_HEAD_BYTES);
    evhttp_set_max_body_size(http, MAX_BODY_BYTES);
    evhttp_set_bevcb(http, on_accepted, listener);
    evhttp_set_gencb(http, on_request, exchange);
    evconnlistener_set_error_cb(socket, on_accept_failed);
    listener->acceptor = allocated(evhttp_bind_listener(http, socket));
    listener->pending = exchange;
}

/* It repeats, since on_accept_failed() has no way to reach the timer. */
static void open_gate(void *context)
{
    struct web_listener *listener = context;

    if (!listener->pending)
        prepare_next(listener);
    evconnlistener_enable(evhttp_bound_socket_get_listener(listener->acceptor));
    timer_set(listener->gate, ACCEPT_RETRY_MS);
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

struct web_listener *listener_new(struct loop *loop, const char *address, exchange_fn *handle,
                                  void *context, struct error *error)
{
    struct url url;
    struct evconnlistener *socket =
        url_parse_address(address, &url, error) ? open_socket(loop, &url, error) : NULL;

    url_clear(&url);
    if (!socket)
        return NULL;

    struct web_listener *listener = xcalloc(1, sizeof *listener);
    *listener = (struct web_listener){.loop = loop,
                                      .socket = socket,
                                      .handle = handle,
                                      .context = context,
                                      .admission = timer_new(loop, admit_next, listener),
                                      .gate = timer_new(loop, open_gate, listener)};
    timer_make_urgent(listener->admission);
    open_gate(listener);
    return listener;
}

void listener_free(struct web_listener *listener)
{
    struct web_exchange *exchange, *next;

    DL_FOREACH_SAFE (listener->exchanges, exchange, next)
        exchange_free(exchange);
    if (listener->pending)
        exchange_free(listener->pending);
    evconnlistener_free(listener->socket);
    timer_free(listener->admission);
    timer_free(listener->gate);
    free(listener);
}

bool exchange_is_post(const struct web_exchange *exchange)
{
    return evhttp_request_get_command(exchange->request) == EVHTTP_REQ_POST;
}

const char *exchange_path(const struct web_exchange *exchange)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(exchange->request));

    return path ? path : "";
}

const char *exchange_query(const struct web_exchange *exchange)
{
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(exchange->request));

    return query ? query : "";
}

const char *exchange_peer(const struct web_exchange *exchange)
{
    char *address;
    uint16_t port;

    evhttp_connection_get_peer(evhttp_request_get_connection(exchange->request), &address, &port);
    return address;
}

const char *exchange_header(const struct web_exchange *exchange, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(exchange->request), name);
}

void exchange_await(struct web_exchange *exchange, struct call *call)
{
    exchange->call = call;
}

void exchange_add_header(struct web_exchange *exchange, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(exchange->request), name, value);
}

void exchange_answer(struct web_exchange *exchange, enum status status, const char *type,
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

void exchange_answer_json(struct web_exchange *exchange, enum status status, json_object *document)
{
    exchange_answer(exchange, status, "application/json", json_print(document));
}

void exchange_refuse(struct web_exchange *exchange, enum status status, const char *format, ...)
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
