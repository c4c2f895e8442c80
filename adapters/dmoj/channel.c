#include "adapters/dmoj/channel.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <unistd.h>

#include "protocol/base/clock.h"
#include "protocol/base/timer.h"
#include "protocol/base/worker.h"

/* After each connection. It also keeps the loop from spinning while descriptors have run out. */
#define REST_MS 20

struct dmoj_listener {
    int fd;
    struct event *ready;
    struct timer *rest;
    dialled_fn *dialled;
    void *context;
};

bool socket_address_parse(const char *text, struct socket_address *where)
{
    int length = sizeof where->address;
    bool ok = evutil_parse_sockaddr_port(text, (struct sockaddr *)&where->address, &length) == 0;

    where->length = (socklen_t)length;
    return ok;
}

static void await_connection(void *context)
{
    event_add(((struct dmoj_listener *)context)->ready, NULL);
}

static void on_port_ready(evutil_socket_t listening, short what, void *context)
{
    struct dmoj_listener *listener = context;
    struct socket_address peer = {.length = sizeof peer.address};
    struct sockaddr *address = (struct sockaddr *)&peer.address;
    int fd = accept4(listening, address, &peer.length, SOCK_NONBLOCK | SOCK_CLOEXEC);
    char host[NI_MAXHOST] = "";

    (void)what;
    timer_set(listener->rest, REST_MS);
    if (fd < 0)
        return;
    getnameinfo(address, peer.length, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    listener->dialled(listener->context, fd, host);
}

static int listen_on(const struct socket_address *where)
{
    int fd = socket(where->address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return -1;
    if (evutil_make_listen_socket_reuseable(fd) == 0 &&
        bind(fd, (const struct sockaddr *)&where->address, where->length) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return fd;
    int cause = errno;

    close(fd);
    errno = cause;
    return -1;
}

struct dmoj_listener *listener_open(struct loop *loop, const struct socket_address *where,
                                    dialled_fn *dialled, void *context)
{
    int fd = listen_on(where);

    if (fd < 0)
        return NULL;
    struct dmoj_listener *listener = xcalloc(1, sizeof *listener);

    *listener = (struct dmoj_listener){
        .fd = fd,
        .ready = allocated(event_new(loop->events, fd, EV_READ, on_port_ready, listener)),
        .rest = timer_new(loop, await_connection, listener),
        .dialled = dialled,
        .context = context,
    };
    await_connection(listener);
    return listener;
}

void listener_close(struct dmoj_listener *listener)
{
    if (!listener)
        return;
    event_free(listener->ready);
    timer_free(listener->rest);
    close(listener->fd);
    free(listener);
}

struct channel {
    struct loop *loop;
    struct bufferevent *socket;
    struct channel_owner owner;
    struct timer *deadline;
    struct timer *turn; /* one packet to a turn of the loop, and the owner is called last in it */
    size_t taken_bytes; /* of the latest frame, which stays in the input until the next turn */
    bool wants_whole;   /* the next packet is not cut to its outline */
    struct call *decoding; /* of a large frame */
    bool ended;
    struct error ending;
};

/* Calls the owner, who may free the channel. A NULL packet means that the peer broke the rules. */
static void deliver(struct channel *channel, json_object *packet, const struct error *error)
{
    struct channel_owner owner = channel->owner;

    if (!packet) {
        owner.lost(owner.context, error->text);
        return;
    }
    channel->wants_whole = false;
    timer_set(channel->deadline, owner.patience_ms);
    timer_set(channel->turn, 0);
    owner.received(owner.context, packet);
}

struct frame_decoding {
    struct buffer body;
    struct frame_limits limits;
    json_object *packet;
    struct error error;
};

static void decode_frame(void *payload)
{
    struct frame_decoding *decoding = payload;

    decoding->packet = frame_read_body((const uint8_t *)decoding->body.data, decoding->body.length,
                                       &decoding->limits, &decoding->error);
}

static void release_decoding(void *payload)
{
    struct frame_decoding *decoding = payload;

    buffer_clear(&decoding->body);
    json_object_put(decoding->packet);
    free(decoding);
}

static void on_frame_decoded(void *context, void *payload)
{
    struct channel *channel = context;
    const struct frame_decoding *decoding = payload;

    channel->decoding = NULL;
    deliver(channel, decoding->packet, &decoding->error);
}

/* A frame's size does not show what it inflates to. So it is read here within the limits of a small
 * document, and if that fails, on a worker within the owner's. */
static void read_frame(struct channel *channel, const uint8_t *body, size_t length)
{
    static const struct work_type type = {decode_frame, release_decoding};
    struct frame_limits limits = *channel->owner.limits;
    struct error error;

    if (channel->wants_whole)
        limits.outline_bytes = 0;

    struct frame_limits small = {.inflated_bytes = JSON_SMALL_BYTES,
                                 .values = JSON_SMALL_VALUES,
                                 .outline_bytes = limits.outline_bytes};
    json_object *packet =
        length <= JSON_SMALL_BYTES ? frame_read_body(body, length, &small, &error) : NULL;
    if (packet) {
        deliver(channel, packet, NULL);
        json_object_put(packet);
        return;
    }

    struct frame_decoding *decoding = xcalloc(1, sizeof *decoding);
    decoding->limits = limits;
    buffer_add(&decoding->body, body, length);
    timer_stop(channel->deadline); /* the wait is ours now */
    channel->decoding = worker_run_alone(channel->loop, &type, decoding, on_frame_decoded, channel);
}

void channel_repeat_in_full(struct channel *channel)
{
    channel->taken_bytes = 0;
    channel->wants_whole = true;
}

/* Packets that came before the end still count: a judge may die just after its last word. */
static void take_turn(void *context)
{
    struct channel *channel = context;
    struct evbuffer *input = bufferevent_get_input(channel->socket);
    struct error error;
    size_t length = 0;

    if (channel->decoding)
        return;
    evbuffer_drain(input, channel->taken_bytes);
    channel->taken_bytes = 0;

    const uint8_t *header = evbuffer_pullup(input, FRAME_HEADER_BYTES);
    if (header && !frame_read_header(header, channel->owner.limits, &length, &error)) {
        deliver(channel, NULL, &error);
        return;
    }

    const uint8_t *frame = evbuffer_pullup(input, (ev_ssize_t)(FRAME_HEADER_BYTES + length));
    if (frame) {
        channel->taken_bytes = FRAME_HEADER_BYTES + length;
        read_frame(channel, frame + FRAME_HEADER_BYTES, length);
    } else if (channel->ended) {
        error = channel->ending;
        deliver(channel, NULL, &error);
    }
}

static void on_bytes_received(struct bufferevent *socket, void *context)
{
    (void)socket;
    timer_ensure(((struct channel *)context)->turn, 0);
}

static void on_socket_event(struct bufferevent *socket, short what, void *context)
{
    struct channel *channel = context;

    if (what & BEV_EVENT_CONNECTED)
        return;
    const char *tls_fault = ERR_reason_error_string(bufferevent_get_openssl_error(socket));

    if (what & BEV_EVENT_EOF)
        error_write(&channel->ending, "it closed the connection");
    else if (tls_fault)
        error_write(&channel->ending, "TLS failed: %s", tls_fault);
    else
        error_write_errno(&channel->ending, "the connection failed");
    channel->ended = true;
    on_bytes_received(socket, channel);
}

static void on_deadline_passed(void *context)
{
    struct channel_owner owner = ((struct channel *)context)->owner;
    struct error error;

    error_write(&error, "it sent no packet for %s", clock_format_duration(owner.patience_ms).text);
    owner.lost(owner.context, error.text);
}

void channel_hand_over(struct channel *channel, struct channel_owner owner)
{
    channel->owner = owner;
    bufferevent_setwatermark(channel->socket, EV_READ, 0,
                             FRAME_HEADER_BYTES + owner.limits->packed_bytes);
    timer_set(channel->deadline, owner.patience_ms);
}

static struct bufferevent *open_socket(struct loop *loop, int fd, SSL *tls)
{
    if (!tls)
        return allocated(bufferevent_socket_new(loop->events, fd, BEV_OPT_CLOSE_ON_FREE));
    return allocated(bufferevent_openssl_socket_new(
        loop->events, fd, tls, fd < 0 ? BUFFEREVENT_SSL_CONNECTING : BUFFEREVENT_SSL_ACCEPTING,
        BEV_OPT_CLOSE_ON_FREE));
}

static struct channel *channel_new(struct loop *loop, int fd, SSL *tls, struct channel_owner owner)
{
    struct channel *channel = xcalloc(1, sizeof *channel);

    channel->loop = loop;
    channel->socket = open_socket(loop, fd, tls);
    channel->deadline = timer_new(loop, on_deadline_passed, channel);
    channel->turn = timer_new(loop, take_turn, channel);
    bufferevent_setcb(channel->socket, on_bytes_received, NULL, on_socket_event, channel);
    bufferevent_enable(channel->socket, EV_READ);
    channel_hand_over(channel, owner);
    return channel;
}

struct channel *channel_adopt(struct loop *loop, int fd, SSL *tls, struct channel_owner owner)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return channel_new(loop, fd, tls, owner);
}

struct channel *channel_dial(struct loop *loop, const struct sockaddr *address, socklen_t length,
                             SSL *tls, struct channel_owner owner)
{
    struct channel *channel = channel_new(loop, -1, tls, owner);

    if (bufferevent_socket_connect(channel->socket, address, (int)length) != 0)
        on_socket_event(channel->socket, BEV_EVENT_ERROR, channel);
    return channel;
}

void channel_send(struct channel *channel, json_object *packet)
{
    struct buffer frame = {0};

    frame_write(packet, &frame);
    if (bufferevent_write(channel->socket, frame.data, frame.length) != 0)
        allocated(NULL);
    buffer_clear(&frame);
    json_object_put(packet);
}

void channel_free(struct channel *channel)
{
    if (!channel)
        return;
    call_cancel(&channel->decoding);
    bufferevent_free(channel->socket);
    timer_free(channel->deadline);
    timer_free(channel->turn);
    free(channel);
}
