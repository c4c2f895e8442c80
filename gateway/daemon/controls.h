/* What an operator can have this gateway do. Each has taken effect when it returns. */
#pragma once

#include "gateway/daemon/parts.h"
#include "protocol/base/buffer.h"

/* Only claiming stops. Jobs that are held, or on their way, are judged. */
void controls_pause(struct daemon *daemon, bool paused);

/* If there is no such backend, the wish holds for one that a reload brings. */
void controls_drain(struct daemon *daemon, const char *backend, bool drained);

/* Takes a job off its backend, and places it afresh. A judge that has stored it keeps it. */
bool controls_retry(struct daemon *daemon, const char *job_id, struct error *why);

/* Reports a job to the Server as not judged. `reason` may be NULL. */
bool controls_fail(struct daemon *daemon, const char *job_id, const char *reason,
                   struct error *why);

/* Reads the configuration again, and follows all of it or none. `message` gets what changed, or
 * what is wrong, a line to each. */
bool controls_reload(struct daemon *daemon, struct buffer *message);
