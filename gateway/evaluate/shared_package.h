/* A package as it was read, for all the jobs that are held on it with the same settings. So it is
 * read once for them all, and takes memory once. These functions are for the loop's thread. */
#pragma once

#include <uthash.h>

#include "adapters/grader.h"

struct shared_package {
    struct package *package; /* nobody changes it, so any thread may read it */

    /* The rest is shared_package.c's. */
    char *key;
    size_t users;
    UT_hash_handle hh;
};

/* Stands for all that package_load() would be given. NULL for a job without a package. */
char *shared_package_key(const struct submission *submission);

/* One more use of the package with that key. NULL if nobody uses one, or if `key` is NULL. */
struct shared_package *shared_package_find(const char *key);

/* Takes `package` over, and is its first use. */
NEVER_NULL struct shared_package *shared_package_add(const char *key, struct package *package);

/* NULL is allowed. */
void shared_package_release(struct shared_package *shared);
