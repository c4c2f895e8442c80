/* Connections that have not shown a key. Each gets one packet, of bounded size, in bounded time. */
#pragma once

#include "adapters/dmoj/dmoj.h"

NEVER_NULL struct lobby *lobby_new(struct bridge *bridge);
void lobby_free(struct lobby *lobby);

/* A dialled_fn. */
void lobby_admit(void *context, int fd, const char *peer);

/* A sentence on the latest connection that was refused and named no known judge; NULL if none. */
const char *lobby_last_stranger(const struct lobby *lobby);

/* The packet with which a command that has the same configuration asks for a survey. */
NEVER_NULL json_object *lobby_new_inquiry(const struct dmoj_options *options);
