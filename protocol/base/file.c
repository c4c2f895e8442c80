#include "protocol/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/base/scratch.h"

static int create(const char *path)
{
    return scratch_expose(path) ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644) : -1;
}

/* A scratch file that is being written, and whose size is not known yet. */
struct growing_file {
    char *path;
    struct buffer bytes;
    int fd; /* -1 while it is small */
};

static bool continue_on_disk(struct growing_file *file)
{
    if (file->fd >= 0)
        return true;
    file->fd = create(file->path);
    bool ok = file->fd >= 0 && file_write_all(file->fd, file->bytes.data, file->bytes.length);
    buffer_clear(&file->bytes);
    return ok;
}

static ssize_t grow(void *cookie, const char *bytes, size_t length)
{
    struct growing_file *file = cookie;

    if (file->fd < 0 && file->bytes.length + length <= SCRATCH_FILE_BYTES)
        buffer_add(&file->bytes, bytes, length);
    else if (!continue_on_disk(file) || !file_write_all(file->fd, bytes, length))
        return 0;
    return (ssize_t)length;
}

static int stop_growing(void *cookie)
{
    struct growing_file *file = cookie;
    bool ok = (file->fd < 0 && scratch_write(file->path, file->bytes.data, file->bytes.length)) ||
              continue_on_disk(file);

    if (file->fd >= 0)
        close(file->fd);
    buffer_clear(&file->bytes);
    free(file->path);
    free(file);
    return ok ? 0 : EOF;
}

static FILE *open_growing(const char *path)
{
    struct growing_file *file = xcalloc(1, sizeof *file);

    *file = (struct growing_file){.path = xstrdup(path), .fd = -1};
    return allocated(
        fopencookie(file, "w", (cookie_io_functions_t){.write = grow, .close = stop_growing}));
}

/* Takes the bytes over. */
static FILE *open_copy(struct buffer *bytes)
{
    FILE *copy = allocated(fmemopen(NULL, bytes->length + 1, "w+"));

    fwrite(bytes->data, 1, bytes->length, copy);
    rewind(copy);
    buffer_clear(bytes);
    return copy;
}

FILE *file_open(const char *path, const char *mode)
{
    bool goes_both_ways = strchr(mode, '+') != NULL;
    struct buffer bytes = {0};

    if (*mode == 'r' && !goes_both_ways)
        return scratch_read(path, &bytes) ? open_copy(&bytes) : fopen(path, mode);
    if (*mode == 'w' && !goes_both_ways && scratch_contains(path))
        return open_growing(path);
    return scratch_expose(path) ? fopen(path, mode) : NULL;
}

bool file_rename(const char *from, const char *to)
{
    return scratch_rename(from, to) ||
           (scratch_expose(from) && scratch_expose(to) && rename(from, to) == 0);
}

bool file_link(const char *from, const char *to)
{
    return scratch_expose(from) && scratch_expose(to) && link(from, to) == 0;
}

void file_remove(const char *path)
{
    if (!scratch_remove(path))
        unlink(path);
}

static bool stream_from_disk(const char *path, sink_fn *sink, void *context, struct error *error)
{
    char piece[64 * KIB];
    ssize_t length;
    bool ok = true;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return error_errno(error, "cannot open %s", path);
    while (ok && (length = TEMP_FAILURE_RETRY(read(fd, piece, sizeof piece))) != 0)
        ok = length < 0 ? error_errno(error, "cannot read %s", path)
                        : sink(context, piece, (size_t)length, error);
    close(fd);
    return ok;
}

bool file_stream(const char *path, sink_fn *sink, void *context, struct error *error)
{
    struct buffer bytes = {0};

    if (!scratch_read(path, &bytes))
        return stream_from_disk(path, sink, context, error);
    bool ok = bytes.length == 0 || sink(context, bytes.data, bytes.length, error);
    buffer_clear(&bytes);
    return ok;
}

struct file_reading {
    const char *path;
    size_t limit;
    struct buffer bytes;
};

static bool keep_piece(void *context, const char *bytes, size_t length, struct error *error)
{
    struct file_reading *reading = context;

    if (length > reading->limit - reading->bytes.length)
        return error_set(error, "%s is larger than %zu bytes", reading->path, reading->limit);
    buffer_add(&reading->bytes, bytes, length);
    return true;
}

bool file_read(const char *path, size_t limit, struct buffer *contents, struct error *error)
{
    struct file_reading reading = {.path = path, .limit = limit};
    bool ok = file_stream(path, keep_piece, &reading, error);

    if (ok)
        buffer_add(contents, reading.bytes.data, reading.bytes.length);
    buffer_clear(&reading.bytes);
    return ok;
}

bool file_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + at, length - at));

        if (written < 0)
            return false;
        at += (size_t)written;
    }
    return true;
}

bool file_write(const char *path, const void *bytes, size_t length, struct error *error)
{
    if (scratch_write(path, bytes, length))
        return true;
    int fd = create(path);

    if (fd < 0)
        return error_errno(error, "cannot create %s", path);
    bool ok = file_write_all(fd, bytes, length) || error_errno(error, "cannot write %s", path);
    close(fd);
    return ok;
}

static bool sync_parent(const char *path)
{
    char *copy = xstrdup(path);
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    free(copy);
    if (fd < 0)
        return false;
    bool ok = fsync(fd) == 0;
    close(fd);
    return ok;
}

bool file_create_durably(const char *path, const void *bytes, size_t length, mode_t mode,
                         struct error *error)
{
    char *draft = xasprintf("%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);

    /* Unlike rename(), link() fails if the name is taken. */
    bool ok = fd >= 0 && fchmod(fd, mode) == 0 && file_write_all(fd, bytes, length) &&
              fsync(fd) == 0 && link(draft, path) == 0 && sync_parent(path);
    if (!ok)
        error_errno(error, "cannot create %s", path);
    if (fd >= 0) {
        close(fd);
        unlink(draft);
    }
    free(draft);
    return ok;
}

static bool write_piece(void *context, const char *bytes, size_t length, struct error *error)
{
    return file_write_all(*(int *)context, bytes, length) || error_errno(error, "cannot write");
}

bool file_copy_to(const char *path, int fd, struct error *error)
{
    return file_stream(path, write_piece, &fd, error);
}

int64_t file_size(const char *path)
{
    struct stat status;
    bool exists = scratch_stat(path, &status) || stat(path, &status) == 0;

    return exists && S_ISREG(status.st_mode) ? status.st_size : -1;
}

char *file_identity(const char *path, int64_t *size)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return NULL;
    *size = status.st_size;
    return xasprintf("%" PRId64 " %" PRIu64 " %" PRId64 ".%ld %s", *size, (uint64_t)status.st_ino,
                     (int64_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec, path);
}

bool file_make_folders_on_disk(const char *path, struct error *error)
{
    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        return true;
    char *parent = xasprintf("%s/", path);
    bool ok = true;

    for (char *end = strchr(parent + 1, '/'); ok && end; end = strchr(end + 1, '/')) {
        *end = '\0';
        if (mkdir(parent, 0700) != 0 && errno != EEXIST)
            ok = error_errno(error, "cannot create the folder %s", parent);
        *end = '/';
    }
    free(parent);
    return ok;
}

bool file_make_folders(const char *path, struct error *error)
{
    return scratch_add_folder(path) ||
           (scratch_move_to_disk(path, error) && file_make_folders_on_disk(path, error));
}

char *file_make_unique_folder(const char *parent, const char *prefix, struct error *error)
{
    char *path = scratch_add_unique_folder(parent, prefix);

    if (path || !scratch_move_to_disk(parent, error))
        return path;
    path = xasprintf("%s/%s-XXXXXX", parent, prefix);
    if (mkdtemp(path))
        return path;
    error_errno(error, "cannot create a folder in %s", parent);
    free(path);
    return NULL;
}

char *file_make_work_folder(const char *parent, const char *prefix, struct error *error)
{
    char *path = file_make_unique_folder(parent, prefix, error);

    if (!path && error->cause == ENOENT && file_make_folders(parent, error))
        path = file_make_unique_folder(parent, prefix, error);
    return path;
}

char *file_make_temporary_folder(struct error *error)
{
    const char *parent = getenv("TMPDIR");

    return file_make_unique_folder(parent && *parent == '/' ? parent : "/tmp", "aj-gateway", error);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)place;
    return (type == FTW_DP ? rmdir(path) : remove(path)) != 0 && errno != ENOENT;
}

bool file_remove_tree(const char *path, struct error *error)
{
    if (scratch_remove(path))
        return true;
    /* A chore or a child that was just cancelled may still add a file, or remove one itself. */
    for (int tries = 0; tries < 3; tries++)
        if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0)
            return true;
    return errno == ENOENT || error_errno(error, "cannot remove %s", path);
}
