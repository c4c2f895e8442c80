/* Problem packages, by checksum, within a size limit. However many jobs want one, it is downloaded
 * and unpacked once. Only the archives outlast the process, and each is hashed again before its
 * first use, so nothing here has to survive a crash intact. */
#pragma once

#include "gateway/evaluate/evaluate.h"
#include "protocol/runner/download.h"

/* Archives go in `folder`, unpacked packages in `work_folder`. */
NEVER_NULL struct cache *cache_new(struct loop *loop, struct session *session, const char *folder,
                                   const char *work_folder, int64_t max_bytes);

/* Every package must have been released. */
void cache_free(struct cache *cache);

struct cached_package;

/* With a package, the reply is OK. Otherwise it is that of download_file(), or REPLY_REFUSED for an
 * archive that will never unpack. */
typedef void cache_done_fn(void *context, struct cached_package *package,
                           const struct reply *reply);

/* One try. */
struct call *cache_acquire(struct cache *cache, const struct stored_file *file, cache_done_fn *done,
                           void *context);

/* A package in use is never evicted. NULL is allowed. */
void cache_release(struct cached_package *package);

/* Whether its files are still as they were unpacked. If not, the next cache_acquire() gets a new
 * copy. NULL is intact. */
bool cached_package_is_intact(const struct cached_package *package, struct error *damage);

/* Both are NULL for no package. */
struct package_folders cached_package_folders(const struct cached_package *package);

void cache_set_limit(struct cache *cache, int64_t max_bytes);
