/* Asks the Sentinels where the master is, and keeps asking.
 *
 * A Sentinel that is cut off goes on naming the old master, which may go on taking writes. So all
 * are asked, each on its own connection, and the answer with the highest epoch counts. */
#pragma once

#include "gateway/config/config.h"

struct sentinels_setup {
    struct loop *loop;
    const struct redis_config *config;
    int64_t grace_ms; /* how long a search waits for the others after the first answer */

    /* Ends a search. `master` lasts until the next one; it is NULL, for `why`, if none is named. */
    void (*found)(void *context, const struct redis_address *master, const char *why);
    /* The master that was found has been replaced. Called at most once for a search; may be NULL.
     */
    void (*moved)(void *context);
    void *context;
};

NEVER_NULL struct sentinels *sentinels_new(const struct sentinels_setup *setup);

/* NULL is allowed. Not for use inside one of its callbacks. */
void sentinels_free(struct sentinels *sentinels);

/* Leads to `found`, from the loop. Only answers that come after this call count. */
void sentinels_search(struct sentinels *sentinels);

/* What is wrong with that one of redis.sentinels, or NULL if it has named a master. */
const char *sentinels_trouble(const struct sentinels *sentinels, size_t index);
