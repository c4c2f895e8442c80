/* Keeps the history in Redis indexed, and within its age and its size. It works in small steps, at
 * each connection and then once a minute. Every replica does it, and none minds the others. */
#pragma once

#include "gateway/redis/redis.h"

NEVER_NULL struct upkeep *upkeep_new(struct redis *redis);
void upkeep_free(struct upkeep *upkeep);

/* Begins a round now, if Redis is open and none is under way. */
void upkeep_start(struct upkeep *upkeep);

/* A step of the search for stories that the index lacks; the first has the cursor "0". It answers
 * the next cursor, "0" at the end, or UPKEEP_DENIED. Unless it is forced, it does nothing once a
 * search has been completed. */
struct script upkeep_index_script(const char *namespace, const char *cursor, bool is_forced);

#define UPKEEP_DENIED "denied"
#define UPKEEP_DENIED_WARNING \
    "the Redis account is denied SCAN, so histories from an earlier release are not listed, and " \
    "only whole ids are found; add +scan +xlen +xdel to it"
