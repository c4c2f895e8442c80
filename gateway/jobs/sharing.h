/* The pool's arbiter, which has Redis decide. While Redis is away, a gateway that had no replica
 * grants itself slots; a turn is never granted without it. */
#pragma once

#include "gateway/pool/arbiter.h"

struct jobs;

struct sharing {
    struct arbiter arbiter;
    struct jobs *jobs;
    bool is_alone;   /* as of the latest roll call; false before the first */
    bool is_counted; /* every replica's slots are in Redis */
};

void sharing_init(struct sharing *sharing, struct jobs *jobs);

/* See shares_count_slots(). */
void sharing_count_slots(struct jobs *jobs, bool frees_dead);
