#include "gateway/jobs/inventory.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <utlist.h>

struct item {
    char *path;
    bool is_folder;
    off_t size;
    struct timespec changed;
    struct item *next;
};

struct inventory {
    struct item *items;
    int64_t bytes;
};

static bool add(struct inventory *inventory, const FTSENT *entry, struct error *error)
{
    if (entry->fts_info == FTS_D)
        return true; /* it comes again, after what it holds */
    if (entry->fts_info != FTS_F && entry->fts_info != FTS_DP) {
        errno = entry->fts_errno;
        return error_errno(error, "cannot read %s", entry->fts_path);
    }
    struct item *item = xcalloc(1, sizeof *item);

    *item = (struct item){.path = xstrdup(entry->fts_path),
                          .is_folder = entry->fts_info == FTS_DP,
                          .size = entry->fts_statp->st_size,
                          .changed = entry->fts_statp->st_mtim};
    inventory->bytes += item->is_folder ? 0 : item->size;
    LL_PREPEND(inventory->items, item);
    return true;
}

struct inventory *inventory_take(const char *folder, int64_t bytes, struct error *error)
{
    struct inventory *inventory = xcalloc(1, sizeof *inventory);
    FTS *walk =
        allocated(fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    bool ok = true;

    for (const FTSENT *entry; ok && (entry = fts_read(walk));)
        ok = add(inventory, entry, error);
    fts_close(walk);
    if (ok && inventory->bytes == bytes)
        return inventory;
    if (ok)
        error_set(error, "%s was changed while it was being filled", folder);
    inventory_free(inventory);
    return NULL;
}

static bool check_item(const struct item *item, struct error *error)
{
    struct stat now;

    if (lstat(item->path, &now) != 0)
        return error_errno(error, "%s", item->path);
    return item->is_folder ||
           (now.st_size == item->size && now.st_mtim.tv_sec == item->changed.tv_sec &&
            now.st_mtim.tv_nsec == item->changed.tv_nsec) ||
           error_set(error, "%s has been changed", item->path);
}

bool inventory_check(const struct inventory *inventory, struct error *error)
{
    const struct item *item;

    LL_FOREACH (inventory->items, item)
        if (!check_item(item, error))
            return false;
    return true;
}

void inventory_free(struct inventory *inventory)
{
    struct item *item, *next;

    if (!inventory)
        return;
    LL_FOREACH_SAFE (inventory->items, item, next) {
        free(item->path);
        free(item);
    }
    free(inventory);
}
