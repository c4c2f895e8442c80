#include "adapters/dmoj/channel.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "protocol/base/clock.h"
#include "protocol/base/timer.h"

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
    struct bufferevent *socket;
    struct channel_owner owner;
    struct timer *deadline;
    struct timer *turn; /* one packet to a turn of the loop, and the owner is called last in it */
    size_t taken_bytes; /* of the latest frame, which stays in the input until the next turn */
    bool ended;
    struct error ending;
};

/* False if the peer broke the rules. `*packet` stays NULL until a whole one is there. */
static bool take_packet(struct channel *channel, json_object **packet, struct error *error)
{
    struct evbuffer *input = bufferevent_get_input(channel->socket);
    size_t length;

    evbuffer_drain(input, channel->taken_bytes);
    channel->taken_bytes = 0;
    const uint8_t *header = evbuffer_pullup(input, FRAME_HEADER_BYTES);

    if (!header)
        return true;
    if (!frame_read_header(header, channel->owner.limits, &length, error))
        return false;
    const uint8_t *frame = evbuffer_pullup(input, (ev_ssize_t)(FRAME_HEADER_BYTES + length));

    if (!frame)
        return true;
    *packet = frame_read_body(frame + FRAME_HEADER_BYTES, length, channel->owner.limits, error);
    channel->taken_bytes = FRAME_HEADER_BYTES + length;
    return *packet != NULL;
}

json_object *channel_read_in_full(struct channel *channel, struct error *error)
{
    struct frame_limits limits = *channel->owner.limits;
    const uint8_t *frame =
        evbuffer_pullup(bufferevent_get_input(channel->socket), (ev_ssize_t)channel->taken_bytes);

    limits.outline_bytes = 0;
    return frame_read_body(frame + FRAME_HEADER_BYTES, channel->taken_bytes - FRAME_HEADER_BYTES,
                           &limits, error);
}

/* Packets that came before the end still count: a judge may die just after its last word. */
static void take_turn(void *context)
{
    struct channel *channel = context;
    struct channel_owner owner = channel->owner;
    json_object *packet = NULL;
    struct error error;

    if (!take_packet(channel, &packet, &error)) {
        owner.lost(owner.context, error.text);
    } else if (packet) {
        timer_set(channel->deadline, owner.patience_ms);
        timer_set(channel->turn, 0);
        owner.received(owner.context, packet);
        json_object_put(packet);
    } else if (channel->ended) {
        error = channel->ending;
        owner.lost(owner.context, error.text);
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
    if (what & BEV_EVENT_EOF)
        error_write(&channel->ending, "it closed the connection");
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

static struct channel *channel_new(struct loop *loop, int fd, struct channel_owner owner)
{
    struct channel *channel = xcalloc(1, sizeof *channel);

    channel->socket = allocated(bufferevent_socket_new(loop->events, fd, BEV_OPT_CLOSE_ON_FREE));
    channel->deadline = timer_new(loop, on_deadline_passed, channel);
    channel->turn = timer_new(loop, take_turn, channel);
    bufferevent_setcb(channel->socket, on_bytes_received, NULL, on_socket_event, channel);
    bufferevent_enable(channel->socket, EV_READ);
    channel_hand_over(channel, owner);
    return channel;
}

struct channel *channel_adopt(struct loop *loop, int fd, struct channel_owner owner)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return channel_new(loop, fd, owner);
}

struct channel *channel_dial(struct loop *loop, const struct sockaddr *address, socklen_t length,
                             struct channel_owner owner)
{
    struct channel *channel = channel_new(loop, -1, owner);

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
    bufferevent_free(channel->socket);
    timer_free(channel->deadline);
    timer_free(channel->turn);
    free(channel);
}
