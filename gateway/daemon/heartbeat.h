/* What the Server's managers see of this Runner: a heartbeat, and a description of the pool. */
#pragma once

#include "gateway/config/config.h"
#include "protocol/runner/session.h"

NEVER_NULL struct heartbeat *heartbeat_new(struct loop *loop, struct session *session,
                                           const struct config *config);
void heartbeat_free(struct heartbeat *heartbeat);
