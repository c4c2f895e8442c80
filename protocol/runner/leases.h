/* Renews or releases many leases: in batches where the Server has them, otherwise one by one. */
#pragma once

#include "protocol/runner/calls.h"

enum lease_action {
    LEASES_RENEW,
    LEASES_RELEASE
};

enum lease_fate {
    LEASE_UNKNOWN, /* the Server did not say */
    LEASE_DONE,
    LEASE_LOST,
    LEASE_NOT_RELEASABLE, /* the Server is too old */
};

struct lease_answer {
    struct lease lease; /* the token that was asked about, which the job may have replaced since */
    enum lease_fate fate;
    int64_t granted_ms; /* by a renewal; 0 if unknown */
};

struct leases_answer {
    const struct lease_answer *items;
    size_t count;
    int64_t retry_after_ms;
};

typedef void leases_done_fn(void *context, const struct leases_answer *answer);

/* There is at least one lease. They are copied. */
struct call *leases_send(struct session *session, enum lease_action action,
                         const struct lease *leases, size_t count, int64_t lease_ms,
                         leases_done_fn *done, void *context);
