/* Connections that have not shown a key. Each gets one packet, of bounded size, in bounded time. */
#pragma once

#include "adapters/dmoj/dmoj.h"

NEVER_NULL struct dmoj_handshakes *handshakes_new(struct bridge *bridge);
void handshakes_free(struct dmoj_handshakes *handshakes);

/* A dialled_fn. */
void handshakes_add(void *context, int fd, const char *address);

/* The packet with which a command that has the same configuration asks for an inventory. */
NEVER_NULL json_object *handshake_new_query(const struct dmoj_options *options);
