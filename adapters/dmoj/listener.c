#include "adapters/dmoj/listener.h"

#include <errno.h>
#include <event2/event.h>
#include <netdb.h>
#include <unistd.h>

#include "protocol/base/timer.h"

/* After each connection. It also keeps the loop from spinning while descriptors have run out. */
#define REST_MS 20

struct listener {
    int fd;
    struct event *ready;
    struct timer *rest;
    dialled_fn *dialled;
    void *context;
};

bool endpoint_parse(const char *text, struct dmoj_address *endpoint)
{
    int length = sizeof endpoint->address;
    bool ok = evutil_parse_sockaddr_port(text, (struct sockaddr *)&endpoint->address, &length) == 0;

    endpoint->length = (socklen_t)length;
    return ok;
}

static void await_connection(void *context)
{
    event_add(((struct listener *)context)->ready, NULL);
}

static void on_ready(evutil_socket_t listening, short what, void *context)
{
    struct listener *listener = context;
    struct dmoj_address peer = {.length = sizeof peer.address};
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

static int listen_on(const struct dmoj_address *endpoint)
{
    int fd = socket(endpoint->address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return -1;
    if (evutil_make_listen_socket_reuseable(fd) == 0 &&
        bind(fd, (const struct sockaddr *)&endpoint->address, endpoint->length) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return fd;
    int cause = errno;

    close(fd);
    errno = cause;
    return -1;
}

struct listener *listener_open(struct loop *loop, const struct dmoj_address *endpoint,
                               dialled_fn *dialled, void *context)
{
    int fd = listen_on(endpoint);

    if (fd < 0)
        return NULL;
    struct listener *listener = xcalloc(1, sizeof *listener);

    *listener = (struct listener){
        .fd = fd,
        .ready = allocated(event_new(loop->events, fd, EV_READ, on_ready, listener)),
        .rest = timer_new(loop, await_connection, listener),
        .dialled = dialled,
        .context = context,
    };
    await_connection(listener);
    return listener;
}

void listener_close(struct listener *listener)
{
    if (!listener)
        return;
    event_free(listener->ready);
    timer_free(listener->rest);
    close(listener->fd);
    free(listener);
}
