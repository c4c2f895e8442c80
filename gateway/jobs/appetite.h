/* How many more jobs the gateway should take. A claim cannot choose its job, and a job cannot be
 * handed back to shed load, so this is the only guard against hoarding. */
#pragma once

#include "gateway/pool/pool.h"

struct holdings {
    int64_t arriving; /* claimed or fetching */
    int64_t waiting;
    int64_t judging;
    int64_t parked; /* staged, delivering, or unable to get a file */
};

int64_t appetite(struct holdings holdings, struct pool_load load, int64_t max_parked);
