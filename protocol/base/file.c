#include "protocol/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_stream(const char *path, sink_fn *sink, void *context, struct error *error)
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
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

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

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

bool file_make_folders(const char *path, struct error *error)
{
    if (mkdir(path, 0700) == 0)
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

char *file_make_unique_folder(const char *parent, const char *prefix, struct error *error)
{
    char *path = xasprintf("%s/%s-XXXXXX", parent, prefix);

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
    /* A chore or a child that was just cancelled may still add a file, or remove one itself. */
    for (int tries = 0; tries < 3; tries++)
        if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0)
            return true;
    return errno == ENOENT || error_errno(error, "cannot remove %s", path);
}
