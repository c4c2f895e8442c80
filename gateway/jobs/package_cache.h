/* Problem packages, by checksum, within a size limit. However many jobs want one, it is downloaded
 * and unpacked once. Only the archives outlast the process, and each is hashed again before its
 * first use, so nothing here has to survive a crash intact. */
#pragma once

#include "gateway/evaluate/evaluate.h"
#include "protocol/problem/archive.h"
#include "protocol/runner/files.h"

/* Archives go in `folder`, unpacked packages in `work_folder`. */
NEVER_NULL struct package_cache *package_cache_new(struct loop *loop, struct session *session,
                                                   const char *folder, const char *work_folder,
                                                   int64_t max_bytes);

/* Every package must have been released. */
void package_cache_free(struct package_cache *cache);

struct cached_package;

/* With a package, the reply is OK. Otherwise it is that of download_file(), or REPLY_REFUSED for an
 * archive that will never unpack. */
typedef void package_cache_done_fn(void *context, struct cached_package *package,
                                   const struct reply *reply);

/* One try. */
struct call *package_cache_acquire(struct package_cache *cache, const struct stored_file *file,
                                   package_cache_done_fn *done, void *context);

/* For such a call: how long its package has been on its way, for this job or an earlier one. */
int64_t package_cache_waited_ms(const struct call *acquiring);

/* One more use of a package that is in use already. NULL is allowed. */
struct cached_package *package_cache_hold(struct cached_package *package);

/* A package in use is never evicted. NULL is allowed. */
void package_cache_release(struct cached_package *package);

/* Whether its files are still as they were unpacked. If not, the next package_cache_acquire() gets
 * a new copy. NULL is intact. */
bool cached_package_is_intact(const struct cached_package *package, struct error *damage);

/* Both are NULL for no package. */
struct package_folders cached_package_folders(const struct cached_package *package);

void package_cache_set_limit(struct package_cache *cache, int64_t max_bytes);

struct unpacked {
    bool stale; /* the archive was not the one asked for, and has been removed */
    enum unpacking status;
    char *root;   /* holds the next two; the callback's to remove, also after a failure */
    char *folder; /* the package's files */
    char *builds_folder;
    struct inventory *inventory; /* of `root`; only the cache uses it */
    int64_t bytes;
    struct error error;
};

typedef void unpacked_fn(void *context, struct unpacked *unpacked);

/* Unpacks into a new folder, outside any cache. With a checksum, the archive is verified first. */
struct call *unpack_package(struct loop *loop, const char *archive, const struct sha256 *to_verify,
                            const char *parent_folder, unpacked_fn *done, void *context);
