#include "adapters/qingdao/launcher/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "adapters/shared/launcher/chacha20.h"
#include "adapters/shared/launcher/fail.h"

#define CACHE_BYTES (INT64_C(2) << 30)
#define CACHE_RESERVE_BYTES (INT64_C(1) << 30) /* of the disk, which it leaves to the runs */
#define CACHE_INTAKE_BYTES (256 << 20)         /* that a trim frees beyond that, for new pieces */
#define CACHE_LEAST_FILE_BYTES (64 << 10) /* that a file counts as, which limits their number */

struct cache_file {
    const char *name;
    int64_t bytes;
    time_t used_at;
};

static int cache_folder = -1;
static bool cache_needs_trim;

/* Negative if the disk has less than the reserve. */
static int64_t spare_bytes(void)
{
    struct statvfs disk;
    int64_t free_bytes =
        fstatvfs(cache_folder, &disk) == 0 ? (int64_t)(disk.f_bavail * disk.f_frsize) : 0;

    return free_bytes - CACHE_RESERVE_BYTES;
}

/* The server's other clients can write in the folder, so a name may stand for anything. */
static int open_piece(size_t number, const char *id)
{
    int fd = openat(cache_folder, id, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;

    (void)number;
    if (fd < 0)
        return -1;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(fd);
        return -1;
    }
    futimens(fd, NULL);
    return fd;
}

/* It appears whole, since other requests may be reading it. */
static void add_piece(const char *id, const uint8_t *key, struct span contents)
{
    char draft[2 * WIRE_DIGEST_BYTES + 16];

    cache_needs_trim = true;
    if (spare_bytes() < contents.length)
        return;
    snprintf(draft, sizeof draft, "%s.%d", id, getpid());
    int fd = openat(cache_folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    if (fd < 0)
        return;
    bool has_room = posix_fallocate(fd, 0, contents.length) == 0; /* a quota may be lower */

    if (has_room)
        chacha20_apply(contents, key, (struct span){fd, 0, 0}, NULL);
    if (close(fd) != 0 || !has_room || renameat(cache_folder, draft, cache_folder, id) != 0)
        unlinkat(cache_folder, draft, 0);
}

static int compare_uses(const void *a, const void *b)
{
    time_t first = ((const struct cache_file *)a)->used_at;
    time_t second = ((const struct cache_file *)b)->used_at;

    return (first > second) - (first < second);
}

/* Those that were used longest ago, until the rest are within the limit and leave the reserve. */
static void remove_oldest(void)
{
    struct dirent **entries;
    int count = scandirat(cache_folder, ".", &entries, NULL, NULL);
    int64_t bytes = 0;

    if (count <= 0)
        return;
    struct cache_file *files = allocate_array((size_t)count, sizeof *files);

    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        struct stat status = {0};
        bool is_file = fstatat(cache_folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                       !S_ISDIR(status.st_mode);

        files[i] = (struct cache_file){
            name, is_file ? MAX(status.st_size, CACHE_LEAST_FILE_BYTES) : 0, status.st_mtime};
        bytes += files[i].bytes;
    }
    int64_t limit = MIN(CACHE_BYTES, bytes + spare_bytes() - CACHE_INTAKE_BYTES);

    qsort(files, (size_t)count, sizeof *files, compare_uses);
    for (int i = 0; i < count && bytes > limit; i++) {
        unlinkat(cache_folder, files[i].name, 0);
        bytes -= files[i].bytes;
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    free(files);
}

const struct piece_cache *cache_start(const char *path)
{
    static const struct piece_cache cache = {open_piece, add_piece};

    cache_folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (spare_bytes() < 0)
        remove_oldest();
    return &cache;
}

void cache_trim(void)
{
    if (cache_needs_trim)
        remove_oldest();
}
