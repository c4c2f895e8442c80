/* Makes this gateway follow an operator's settings and commands, which come through Redis. */
#pragma once

#include "gateway/daemon/parts.h"
#include "protocol/base/buffer.h"

/* Nothing is claimed from now until the settings have been read. */
NEVER_NULL struct controls *controls_new(struct daemon *daemon);

/* Before redis_free(). */
void controls_free(struct controls *controls);

/* For when Redis has opened. */
void controls_catch_up(struct controls *controls);

/* Reads the configuration again, and follows all of it or none. `message` gets what changed, or
 * what is wrong, a line to each. */
bool controls_reload(struct daemon *daemon, struct buffer *message);
