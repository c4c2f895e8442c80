/* The first job that wants a package has it downloaded and unpacked, and later ones wait with it.
 * An inventory of the unpacked files is taken, and is checked before and after each job. Packages
 * that nobody uses are evicted, the least recently used first.
 *
 * When something goes wrong:
 * - A download or an unpacking that fails is told to every waiter, and each tries again by itself.
 * - An archive that will never unpack is remembered as refused.
 * - A damaged archive is downloaded again, and damaged files are unpacked again. */
#include "gateway/jobs/package_cache.h"

#include <dirent.h>
#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "protocol/base/text.h"
#include "protocol/base/timer.h"
#include "protocol/base/worker.h"

#define SUFFIX ".zip"
#define SLOW_DOWNLOAD_MS (10 * SECOND_MS) /* and worth a warning */

/* What a folder held at one moment. */

struct inventory_item {
    char *path;
    bool is_folder;
    struct file_stamp stamp;
    struct inventory_item *next;
};

struct inventory {
    struct inventory_item *items;
    int64_t bytes;
};

static void inventory_free(struct inventory *inventory)
{
    struct inventory_item *item, *next;

    if (!inventory)
        return;
    LL_FOREACH_SAFE (inventory->items, item, next) {
        free(item->path);
        free(item);
    }
    free(inventory);
}

static bool inventory_add(struct inventory *inventory, const FTSENT *entry, struct error *error)
{
    if (entry->fts_info == FTS_D)
        return true; /* it comes again, after what it holds */
    if (entry->fts_info != FTS_F && entry->fts_info != FTS_DP) {
        errno = entry->fts_errno;
        return error_errno(error, "cannot read %s", entry->fts_path);
    }
    entry->fts_parent->fts_number++;
    if (entry->fts_number > 0)
        return true; /* what a folder holds shows that it is there */
    struct inventory_item *item = xcalloc(1, sizeof *item);

    *item = (struct inventory_item){.path = xstrdup(entry->fts_path),
                                    .is_folder = entry->fts_info == FTS_DP,
                                    .stamp = file_stamp_of(entry->fts_statp)};
    inventory->bytes += item->is_folder ? 0 : item->stamp.size;
    LL_PREPEND(inventory->items, item);
    return true;
}

/* It blocks. `bytes` is what the files must add up to. NULL on failure. */
static struct inventory *inventory_take(const char *folder, int64_t bytes, struct error *error)
{
    struct inventory *inventory = xcalloc(1, sizeof *inventory);
    FTS *walk =
        allocated(fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    bool ok = true;

    for (const FTSENT *entry; ok && (entry = fts_read(walk));)
        ok = inventory_add(inventory, entry, error);
    fts_close(walk);
    if (ok && inventory->bytes == bytes)
        return inventory;
    if (ok)
        error_set(error, "%s was changed while it was being filled", folder);
    inventory_free(inventory);
    return NULL;
}

static bool check_item(const struct inventory_item *item, struct error *error)
{
    if (item->is_folder)
        return access(item->path, F_OK) == 0 || error_errno(error, "%s", item->path);
    return file_stamp_check(&item->stamp, item->path, error);
}

/* Names the first difference; new files are none. */
static bool inventory_check(const struct inventory *inventory, struct error *error)
{
    const struct inventory_item *item;

    LL_FOREACH (inventory->items, item)
        if (!check_item(item, error))
            return false;
    return true;
}

/* Unpacking, on a worker thread. */

struct unpack_work {
    char *archive;
    char *parent_folder;
    bool verifies;
    struct sha256 expected;
    struct unpacked unpacked;
    unpacked_fn *done;
};

/* A new download cures an archive that is gone or unreadable, but no lack of descriptors. */
static bool verify_archive(struct unpack_work *work)
{
    struct unpacked *unpacked = &work->unpacked;
    struct sha256 actual;

    if (sha256_of_file(work->archive, &actual, &unpacked->error) &&
        sha256_equal(&actual, &work->expected))
        return true;
    unpacked->stale = unpacked->error.cause != EMFILE && unpacked->error.cause != ENFILE;
    if (unpacked->stale)
        unlink(work->archive);
    return false;
}

static void verify_and_unpack(void *context)
{
    struct unpack_work *work = context;
    struct unpacked *unpacked = &work->unpacked;

    unpacked->status = UNPACKING_FAILED;
    if (work->verifies && !verify_archive(work))
        return;
    unpacked->root = file_make_work_folder(work->parent_folder, "package", &unpacked->error);
    if (!unpacked->root)
        return;
    unpacked->folder = xasprintf("%s/files", unpacked->root);
    unpacked->builds_folder = xasprintf("%s/builds", unpacked->root);
    if (file_make_folders(unpacked->folder, &unpacked->error) &&
        file_make_folders(unpacked->builds_folder, &unpacked->error))
        unpacked->status = archive_unpack(work->archive, unpacked->folder, &package_archive_limits,
                                          &unpacked->bytes, &unpacked->error);
    if (unpacked->status == UNPACKING_DONE) {
        unpacked->inventory = inventory_take(unpacked->root, unpacked->bytes, &unpacked->error);
        unpacked->status = unpacked->inventory ? UNPACKING_DONE : UNPACKING_FAILED;
    }
}

static void unpack_work_free(void *context)
{
    struct unpack_work *work = context;

    free(work->archive);
    free(work->parent_folder);
    free(work->unpacked.root);
    free(work->unpacked.folder);
    free(work->unpacked.builds_folder);
    inventory_free(work->unpacked.inventory);
    free(work);
}

static void on_unpack_work_done(void *context, void *worked)
{
    struct unpack_work *work = worked;

    work->done(context, &work->unpacked);
}

struct call *unpack_package(struct loop *loop, const char *archive, const struct sha256 *to_verify,
                            const char *parent_folder, unpacked_fn *done, void *context)
{
    static const struct work_type type = {verify_and_unpack, unpack_work_free};
    struct unpack_work *work = xcalloc(1, sizeof *work);

    work->archive = xstrdup(archive);
    work->parent_folder = xstrdup(parent_folder);
    work->verifies = to_verify != NULL;
    if (to_verify)
        work->expected = *to_verify;
    work->done = done;
    return worker_run(loop, &type, work, on_unpack_work_done, context);
}

/* The cache. */

struct package_waiter {
    struct call call;
    struct cached_package *package;
    char *file_id;
    package_cache_done_fn *done;
    void *context;
    struct package_waiter *prev, *next;
};

struct cached_package {
    struct package_cache *cache;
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

    struct package_waiter *waiters;
    int64_t awaited_since;
    struct timer *slow_download;
    struct timer *advance;
    struct call *download;
    char *download_id;
    struct call *unpacking;
    struct cached_package *prev, *next;
};

struct package_cache {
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

static void cached_package_free(struct cached_package *package)
{
    set_bytes(package, 0);
    DL_DELETE(package->cache->packages, package);
    call_cancel(&package->download);
    call_cancel(&package->unpacking);
    timer_free(package->advance);
    timer_free(package->slow_download);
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

static void evict(struct package_cache *cache)
{
    struct cached_package *package, *next;

    DL_FOREACH_SAFE (cache->packages, package, next) {
        if (!is_idle(package) || (package->on_disk && cache->bytes <= cache->max_bytes))
            continue;
        if (!package->is_replaced)
            unlink(package->archive);
        if (package->root)
            worker_remove_tree(cache->loop, package->root);
        cached_package_free(package);
    }
}

static void waiter_free(struct package_waiter *waiter)
{
    free(waiter->file_id);
    free(waiter);
}

static void answer_waiters(struct cached_package *package, const struct reply *reply)
{
    struct package_waiter *waiter;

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
    package_cache_release(package);
}

static void on_package_unpacked(void *context, struct unpacked *unpacked)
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
    struct package_cache *cache = package->cache;

    package->unpacking = unpack_package(cache->loop, package->archive, to_verify,
                                        cache->work_folder, on_package_unpacked, package);
}

static void on_package_downloaded(void *context, const struct reply *reply)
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

static void advance_package(void *context)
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
            package->archive, on_package_downloaded, package);
        timer_set(package->slow_download, SLOW_DOWNLOAD_MS);
    }
}

static void on_download_slow(void *context)
{
    const struct cached_package *package = context;

    if (package->download)
        log_warning("the package %s is still being downloaded after %s, and its jobs wait for it",
                    package->sha256.hex, clock_format_duration(SLOW_DOWNLOAD_MS).text);
}

static struct cached_package *cached_package_new(struct package_cache *cache,
                                                 const struct sha256 *sha256)
{
    struct cached_package *package = xcalloc(1, sizeof *package);

    package->cache = cache;
    package->sha256 = *sha256;
    package->archive = xasprintf("%s/%s" SUFFIX, cache->folder, sha256->hex);
    package->advance = timer_new(cache->loop, advance_package, package);
    package->slow_download = timer_new(cache->loop, on_download_slow, package);
    DL_APPEND(cache->packages, package);
    return package;
}

/* Those that use the damaged copy keep it until they release it. */
static struct cached_package *replace(struct cached_package *package, const struct error *damage)
{
    struct cached_package *copy = cached_package_new(package->cache, &package->sha256);

    log_warning("the unpacked package %s is damaged, and is unpacked again: %s",
                package->sha256.hex, damage->text);
    package->is_replaced = true;
    package->on_disk = false;
    timer_ensure(package->advance, 0);
    note_archive(copy);
    return copy;
}

static struct cached_package *touch(struct package_cache *cache, const struct sha256 *sha256)
{
    struct cached_package *package;

    DL_FOREACH (cache->packages, package) {
        if (!package->is_replaced && sha256_equal(&package->sha256, sha256)) {
            DL_DELETE(cache->packages, package);
            DL_APPEND(cache->packages, package);
            return package;
        }
    }
    return cached_package_new(cache, sha256);
}

static void cancel_waiter(struct call *call)
{
    struct package_waiter *waiter = (struct package_waiter *)call;
    struct cached_package *package = waiter->package;

    DL_DELETE(package->waiters, waiter);
    waiter_free(waiter);
    if (!package->waiters) {
        call_cancel(&package->download);
        timer_set(package->advance, 0);
    }
}

struct call *package_cache_acquire(struct package_cache *cache, const struct stored_file *file,
                                   package_cache_done_fn *done, void *context)
{
    struct package_waiter *waiter = xcalloc(1, sizeof *waiter);
    struct cached_package *package = touch(cache, &file->sha256);
    struct error damage;

    if (!cached_package_is_intact(package, &damage))
        package = replace(package, &damage);
    *waiter = (struct package_waiter){.call = {cancel_waiter},
                                      .package = package,
                                      .file_id = xstrdup(file->id),
                                      .done = done,
                                      .context = context};
    if (!package->waiters)
        package->awaited_since = clock_steady_ms();
    DL_APPEND(package->waiters, waiter);
    timer_ensure(package->advance, 0);
    return &waiter->call;
}

int64_t package_cache_waited_ms(const struct call *acquiring)
{
    return clock_steady_ms() - ((const struct package_waiter *)acquiring)->package->awaited_since;
}

struct cached_package *package_cache_hold(struct cached_package *package)
{
    if (package)
        package->users++;
    return package;
}

void package_cache_release(struct cached_package *package)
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
static void keep_or_remove(struct package_cache *cache, const char *name)
{
    char *path = xasprintf("%s/%s", cache->folder, name);
    char *stem = xstrndup(name, SHA256_HEX_LENGTH);
    struct sha256 sha256;

    if (sha256_parse(stem, &sha256) && text_equal(name + SHA256_HEX_LENGTH, SUFFIX))
        note_archive(cached_package_new(cache, &sha256));
    else if (text_is_made_of(stem, "0123456789abcdef", SHA256_HEX_LENGTH))
        unlink(path);
    free(stem);
    free(path);
}

struct package_cache *package_cache_new(struct loop *loop, struct session *session,
                                        const char *folder, const char *work_folder,
                                        int64_t max_bytes)
{
    struct package_cache *cache = xcalloc(1, sizeof *cache);
    DIR *listing = opendir(folder);

    *cache = (struct package_cache){loop, session, folder, work_folder, max_bytes, 0, NULL};
    if (listing) {
        for (const struct dirent *entry; (entry = readdir(listing));)
            keep_or_remove(cache, entry->d_name);
        closedir(listing);
    }
    evict(cache);
    return cache;
}

void package_cache_free(struct package_cache *cache)
{
    struct cached_package *package, *next;

    DL_FOREACH_SAFE (cache->packages, package, next)
        cached_package_free(package);
    free(cache);
}

void package_cache_set_limit(struct package_cache *cache, int64_t max_bytes)
{
    cache->max_bytes = max_bytes;
    evict(cache);
}
