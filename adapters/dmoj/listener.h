/* A TCP port that takes connections at a bounded rate. */
#pragma once

#include <sys/socket.h>

#include "protocol/base/error.h"
#include "protocol/base/loop.h"

struct dmoj_address {
    struct sockaddr_storage address;
    socklen_t length;
};

/* From an IP address and a port. A host's name is refused, since looking it up would block. */
bool endpoint_parse(const char *text, struct dmoj_address *endpoint);

/* Takes the socket over. `peer` is its IP address. */
typedef void dialled_fn(void *context, int fd, const char *peer);

/* NULL on failure, with errno set. */
struct listener *listener_open(struct loop *loop, const struct dmoj_address *endpoint,
                               dialled_fn *dialled, void *context);

/* The port is free when this returns. NULL is allowed. */
void listener_close(struct listener *listener);
