#include "gateway/jobs/cache.h"

#include <dirent.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#include "gateway/jobs/unpack.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"
#include "protocol/base/timer.h"
#include "protocol/base/worker.h"

#define SUFFIX ".zip"

struct waiter {
    struct call call;
    struct cached_package *package;
    char *file_id;
    cache_done_fn *done;
    void *context;
    struct waiter *prev, *next;
};

struct cached_package {
    struct cache *cache;
    struct sha256 sha256;
    char *archive;
    bool on_disk;
    char *root; /* NULL until it is unpacked */
    char *folder;
    char *builds_folder;
    struct inventory *inventory;
    bool is_replaced; /* its files were damaged, and another entry has the archive now */
    char *refusal;    /* why it will never unpack */
    int64_t bytes;
    int users;

    struct waiter *waiters;
    struct timer *advance;
    struct call *download;
    char *download_id;
    struct call *unpacking;
    struct cached_package *prev, *next;
};

struct cache {
    struct loop *loop;
    struct session *session;
    const char *folder;
    const char *work_folder;
    int64_t max_bytes;
    int64_t bytes;
    struct cached_package *packages; /* the least recently used first */
};

static void set_bytes(struct cached_package *package, int64_t bytes)
{
    package->cache->bytes += bytes - package->bytes;
    package->bytes = bytes;
}

static void note_archive(struct cached_package *package)
{
    package->on_disk = true;
    set_bytes(package, MAX(file_size(package->archive), 0));
}

static void package_free(struct cached_package *package)
{
    set_bytes(package, 0);
    DL_DELETE(package->cache->packages, package);
    call_cancel(&package->download);
    call_cancel(&package->unpacking);
    timer_free(package->advance);
    free(package->download_id);
    free(package->archive);
    free(package->root);
    free(package->folder);
    free(package->builds_folder);
    inventory_free(package->inventory);
    free(package->refusal);
    free(package);
}

static bool is_idle(const struct cached_package *package)
{
    return !package->users && !package->waiters && !package->unpacking;
}

static void evict(struct cache *cache)
{
    struct cached_package *package, *next;

    DL_FOREACH_SAFE (cache->packages, package, next) {
        if (!is_idle(package) || (package->on_disk && cache->bytes <= cache->max_bytes))
            continue;
        if (!package->is_replaced)
            unlink(package->archive);
        if (package->root)
            worker_remove_tree(cache->loop, package->root);
        package_free(package);
    }
}

static void waiter_free(struct waiter *waiter)
{
    free(waiter->file_id);
    free(waiter);
}

static void answer_waiters(struct cached_package *package, const struct reply *reply)
{
    struct waiter *waiter;

    package->users++; /* a waiter's callback may release it, which must not evict it yet */
    while ((waiter = package->waiters)) {
        struct reply own = *reply;

        /* Another job's file may be hidden because that job has lost its lease. */
        if (reply->kind == REPLY_MISSING && !text_equal(waiter->file_id, package->download_id))
            own.kind = REPLY_UNAVAILABLE;
        DL_DELETE(package->waiters, waiter);
        package->users += reply->kind == REPLY_OK;
        waiter->done(waiter->context, reply->kind == REPLY_OK ? package : NULL, &own);
        waiter_free(waiter);
    }
    cache_release(package);
}

static void on_unpacked(void *context, struct unpacked *unpacked)
{
    struct cached_package *package = context;

    package->unpacking = NULL;
    if (unpacked->root && unpacked->status != UNPACKING_DONE)
        worker_remove_tree(package->cache->loop, unpacked->root);
    if (unpacked->stale) {
        log_warning("the cached package %s is damaged, and is fetched again", package->sha256.hex);
        package->on_disk = false;
        set_bytes(package, 0);
    } else if (unpacked->status == UNPACKING_DONE) {
        package->root = xstrdup(unpacked->root);
        package->folder = xstrdup(unpacked->folder);
        package->builds_folder = xstrdup(unpacked->builds_folder);
        package->inventory = unpacked->inventory;
        unpacked->inventory = NULL;
        set_bytes(package, package->bytes + unpacked->bytes);
    } else if (unpacked->status == UNPACKING_REFUSED) {
        package->refusal = xstrdup(unpacked->error.text);
    } else {
        answer_waiters(
            package,
            &(struct reply){.kind = REPLY_UNAVAILABLE, .is_local = true, .why = unpacked->error});
        return;
    }
    timer_set(package->advance, 0);
}

static void unpack(struct cached_package *package, const struct sha256 *to_verify)
{
    struct cache *cache = package->cache;

    package->unpacking = unpack_package(cache->loop, package->archive, to_verify,
                                        cache->work_folder, on_unpacked, package);
}

static void on_downloaded(void *context, const struct reply *reply)
{
    struct cached_package *package = context;

    package->download = NULL;
    if (reply->kind != REPLY_OK) {
        answer_waiters(package, reply);
        return;
    }
    note_archive(package);
    unpack(package, NULL);
}

static void advance(void *context)
{
    struct cached_package *package = context;
    struct reply reply = {.kind = package->refusal ? REPLY_REFUSED : REPLY_OK};

    if (package->download || package->unpacking)
        return;
    if (package->folder || package->refusal || !package->waiters) {
        error_set(&reply.why, "%s", package->refusal ? package->refusal : "");
        answer_waiters(package, &reply);
    } else if (package->on_disk) {
        unpack(package, &package->sha256);
    } else if (!file_make_folders(package->cache->folder, &reply.why)) {
        answer_waiters(package, &(struct reply){
                                    .kind = REPLY_UNAVAILABLE, .is_local = true, .why = reply.why});
    } else {
        text_replace(&package->download_id, package->waiters->file_id);
        package->download = download_file(
            package->cache->session, &(struct stored_file){package->download_id, package->sha256},
            package->archive, on_downloaded, package);
    }
}

static struct cached_package *package_new(struct cache *cache, const struct sha256 *sha256)
{
    struct cached_package *package = xcalloc(1, sizeof *package);

    package->cache = cache;
    package->sha256 = *sha256;
    package->archive = xasprintf("%s/%s" SUFFIX, cache->folder, sha256->hex);
    package->advance = timer_new(cache->loop, advance, package);
    DL_APPEND(cache->packages, package);
    return package;
}

/* Those that use the damaged copy keep it until they release it. */
static struct cached_package *replace(struct cached_package *package, const struct error *damage)
{
    struct cached_package *heir = package_new(package->cache, &package->sha256);

    log_warning("the unpacked package %s is damaged, and is unpacked again: %s",
                package->sha256.hex, damage->text);
    package->is_replaced = true;
    package->on_disk = false;
    timer_ensure(package->advance, 0);
    note_archive(heir);
    return heir;
}

static struct cached_package *touch(struct cache *cache, const struct sha256 *sha256)
{
    struct cached_package *package;

    DL_FOREACH (cache->packages, package) {
        if (!package->is_replaced && sha256_equal(&package->sha256, sha256)) {
            DL_DELETE(cache->packages, package);
            DL_APPEND(cache->packages, package);
            return package;
        }
    }
    return package_new(cache, sha256);
}

static void cancel_waiter(struct call *call)
{
    struct waiter *waiter = (struct waiter *)call;
    struct cached_package *package = waiter->package;

    DL_DELETE(package->waiters, waiter);
    waiter_free(waiter);
    if (!package->waiters) {
        call_cancel(&package->download);
        timer_set(package->advance, 0);
    }
}

struct call *cache_acquire(struct cache *cache, const struct stored_file *file, cache_done_fn *done,
                           void *context)
{
    struct waiter *waiter = xcalloc(1, sizeof *waiter);
    struct cached_package *package = touch(cache, &file->sha256);
    struct error damage;

    if (!cached_package_is_intact(package, &damage))
        package = replace(package, &damage);
    *waiter = (struct waiter){.call = {cancel_waiter},
                              .package = package,
                              .file_id = xstrdup(file->id),
                              .done = done,
                              .context = context};
    DL_APPEND(package->waiters, waiter);
    timer_ensure(package->advance, 0);
    return &waiter->call;
}

void cache_release(struct cached_package *package)
{
    if (package && --package->users == 0)
        evict(package->cache);
}

bool cached_package_is_intact(const struct cached_package *package, struct error *damage)
{
    return !package || !package->inventory || inventory_check(package->inventory, damage);
}

struct package_folders cached_package_folders(const struct cached_package *package)
{
    return package ? (struct package_folders){package->folder, package->builds_folder}
                   : (struct package_folders){0};
}

/* Keeps an archive of an earlier run, and removes anything else, such as half a download. */
static void take_stock(struct cache *cache, const char *name)
{
    char *path = xasprintf("%s/%s", cache->folder, name);
    char *stem = xstrndup(name, SHA256_HEX_LENGTH);
    struct sha256 sha256;

    if (sha256_parse(stem, &sha256) && text_equal(name + SHA256_HEX_LENGTH, SUFFIX))
        note_archive(package_new(cache, &sha256));
    else if (text_is_made_of(stem, "0123456789abcdef", SHA256_HEX_LENGTH))
        unlink(path);
    free(stem);
    free(path);
}

struct cache *cache_new(struct loop *loop, struct session *session, const char *folder,
                        const char *work_folder, int64_t max_bytes)
{
    struct cache *cache = xcalloc(1, sizeof *cache);
    DIR *listing = opendir(folder);

    *cache = (struct cache){loop, session, folder, work_folder, max_bytes, 0, NULL};
    if (listing) {
        for (const struct dirent *entry; (entry = readdir(listing));)
            take_stock(cache, entry->d_name);
        closedir(listing);
    }
    evict(cache);
    return cache;
}

void cache_free(struct cache *cache)
{
    struct cached_package *package, *next;

    DL_FOREACH_SAFE (cache->packages, package, next)
        package_free(package);
    free(cache);
}

void cache_set_limit(struct cache *cache, int64_t max_bytes)
{
    cache->max_bytes = max_bytes;
    evict(cache);
}
