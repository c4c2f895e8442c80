#include "gateway/evaluate/shared_package.h"

static struct shared_package *packages; /* by key; those that were read at once can share one */

char *shared_package_key(const struct submission *submission)
{
    if (!submission->package_folder)
        return NULL;
    /* Printed JSON has no line break, and the folder's name is ours. */
    return xasprintf("%s\n%s\n%s", submission->package_folder,
                     submission->config ? json_print(submission->config) : "",
                     submission->problem_type);
}

struct shared_package *shared_package_find(const char *key)
{
    struct shared_package *shared = NULL;

    if (key)
        HASH_FIND_STR(packages, key, shared);
    if (shared)
        shared->users++;
    return shared;
}

struct shared_package *shared_package_add(const char *key, struct package *package)
{
    struct shared_package *shared = xcalloc(1, sizeof *shared);

    *shared = (struct shared_package){.package = package, .key = xstrdup(key), .users = 1};
    HASH_ADD_KEYPTR(hh, packages, shared->key, strlen(shared->key), shared);
    return shared;
}

void shared_package_release(struct shared_package *shared)
{
    if (!shared || --shared->users > 0)
        return;
    HASH_DEL(packages, shared);
    package_free(shared->package);
    free(shared->key);
    free(shared);
}
