/* Tells an outage, which is waited out however long it lasts, from one call that keeps failing on a
 * Server that otherwise works: a lost file, say, a proxy that dislikes one upload, or a package too
 * large for our disk. */
#pragma once

#include "protocol/runner/session.h"

/* A zeroed one has seen no trouble. */
struct snag {
    int64_t since; /* 0 unless the call itself seems to be at fault */
    int late_failures;
};

/* Notes a failure of the call. True once it has failed for longer than the patience. */
bool snag_is_hopeless(struct snag *snag, const struct session *session, const struct reply *reply,
                      int64_t patience_ms);
