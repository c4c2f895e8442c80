/* DMOJ's TCP: a port that takes connections at a bounded rate, and the channel, a connection that
 * carries packets. */
#pragma once

#include <sys/socket.h>

#include "adapters/dmoj/frame.h"
#include "adapters/dmoj/tls.h"
#include "protocol/base/error.h"
#include "protocol/base/loop.h"

struct socket_address {
    struct sockaddr_storage address;
    socklen_t length;
};

/* From an IP address and a port. A host's name is refused, since looking it up would block. */
bool socket_address_parse(const char *text, struct socket_address *where);

/* Takes the socket over. `peer` is its IP address. */
typedef void dialled_fn(void *context, int fd, const char *peer);

/* NULL on failure, with errno set. */
struct dmoj_listener *listener_open(struct loop *loop, const struct socket_address *where,
                                    dialled_fn *dialled, void *context);

/* The port is free when this returns. NULL is allowed. */
void listener_close(struct dmoj_listener *listener);

/* Both callbacks run from the loop, and may free the channel or hand it over. */
struct channel_owner {
    void (*received)(void *context, json_object *packet);
    void (*lost)(void *context, const char *why); /* must free it */
    void *context;
    const struct frame_limits *limits;
    int64_t patience_ms; /* for each whole packet, so a trickle of bytes keeps nothing open */
};

/* These take the socket and `tls` over, which is NULL for plain TCP. */
NEVER_NULL struct channel *channel_adopt(struct loop *loop, int fd, SSL *tls,
                                         struct channel_owner owner);
NEVER_NULL struct channel *channel_dial(struct loop *loop, const struct sockaddr *address,
                                        socklen_t length, SSL *tls, struct channel_owner owner);

void channel_hand_over(struct channel *channel, struct channel_owner owner);

/* During `received`, for an owner that is given outlines: the same packet comes once more, whole.
 */
void channel_repeat_in_full(struct channel *channel);

/* Takes the packet over. */
void channel_send(struct channel *channel, json_object *packet);

/* What has not left yet is dropped. NULL is allowed. */
void channel_free(struct channel *channel);
