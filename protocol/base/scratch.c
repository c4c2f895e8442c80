#include "protocol/base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>
#include <uthash.h>
#include <utlist.h>

#include "protocol/base/file.h"

/* Of one folder. They are searched one by one, and may all have to be written on the loop. */
#define MAX_ENTRIES 64

struct scratch_entry {
    char *path;
    bool is_folder;
    struct buffer contents;
    time_t written_at; /* whole seconds, which every file system can keep */
    struct scratch_entry *prev, *next;
};

struct scratch_folder {
    char *path;
    struct scratch_entry *entries;
    size_t entry_count;
    bool is_partly_on_disk;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct scratch_folder *folders;                /* by path, the oldest first */
static size_t shortest_path = SIZE_MAX, longest_path; /* of any folder so far */
static size_t used_bytes;
static uint64_t serial;

/* With the lock held. */

static struct scratch_folder *folder_of(const char *path)
{
    struct scratch_folder *folder = NULL;

    for (const char *end = path + strnlen(path, shortest_path - 1); folders && !folder && *end;) {
        end = strchrnul(end + 1, '/');
        if ((size_t)(end - path) > longest_path)
            break;
        HASH_FIND(hh, folders, path, (size_t)(end - path), folder);
    }
    return folder;
}

static struct scratch_entry *entry_at(const struct scratch_folder *folder, const char *path)
{
    struct scratch_entry *entry = folder ? folder->entries : NULL;

    while (entry && strcmp(entry->path, path) != 0)
        entry = entry->next;
    return entry;
}

static struct scratch_entry *file_at(const struct scratch_folder *folder, const char *path)
{
    struct scratch_entry *entry = entry_at(folder, path);

    return entry && !entry->is_folder ? entry : NULL;
}

static size_t cost_of(const char *path, size_t length)
{
    return sizeof(struct scratch_entry) + strlen(path) + length;
}

static void remove_entry(struct scratch_folder *folder, struct scratch_entry *entry)
{
    if (!entry)
        return;
    DL_DELETE(folder->entries, entry);
    folder->entry_count--;
    used_bytes -= cost_of(entry->path, entry->contents.length);
    buffer_clear(&entry->contents);
    free(entry->path);
    free(entry);
}

static void remove_folder(struct scratch_folder *folder)
{
    struct scratch_entry *entry, *next;

    DL_FOREACH_SAFE (folder->entries, entry, next)
        remove_entry(folder, entry);
    HASH_DEL(folders, folder);
    used_bytes -= cost_of(folder->path, 0);
    free(folder->path);
    free(folder);
}

static bool make_real_folder(struct scratch_folder *folder, const char *path)
{
    struct error error;

    folder->is_partly_on_disk = true;
    if (file_make_folders_on_disk(path, &error))
        return true;
    errno = error.cause;
    return false;
}

static bool make_real_parent(struct scratch_folder *folder, const char *path)
{
    char *parent = xstrndup(path, (size_t)(strrchr(path, '/') - path));
    bool ok = make_real_folder(folder, parent);

    free(parent);
    return ok;
}

/* A file keeps its time, so that it does not look changed. */
static bool write_to_disk(struct scratch_folder *folder, const struct scratch_entry *entry)
{
    const struct timespec times[] = {{.tv_sec = entry->written_at}, {.tv_sec = entry->written_at}};

    if (entry->is_folder)
        return make_real_folder(folder, entry->path);
    int fd = make_real_parent(folder, entry->path)
                 ? open(entry->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644)
                 : -1;
    if (fd < 0)
        return false;
    bool ok = file_write_all(fd, entry->contents.data, entry->contents.length) &&
              futimens(fd, times) == 0;
    close(fd);
    return ok;
}

/* After a failure, memory still has all of it. */
static bool move_to_disk(struct scratch_folder *folder)
{
    const struct scratch_entry *entry;

    if (!make_real_folder(folder, folder->path))
        return false;
    DL_FOREACH (folder->entries, entry)
        if (!write_to_disk(folder, entry))
            return false;
    remove_folder(folder);
    return true;
}

/* The folder in which `path` can be kept, once older ones have made room; or NULL. */
static struct scratch_folder *find_room(const char *path, size_t length)
{
    struct scratch_folder *folder = folder_of(path);

    if (!folder || length > SCRATCH_FILE_BYTES)
        return NULL;
    while (folders && used_bytes + cost_of(path, length) > SCRATCH_BUDGET_BYTES)
        if (!move_to_disk(folders))
            return NULL;
    folder = folder_of(path);
    return folder && folder->entry_count < MAX_ENTRIES ? folder : NULL;
}

/* It takes the place of a file of that name, wherever that is. */
static struct scratch_entry *add_entry(struct scratch_folder *folder, const char *path,
                                       struct buffer contents)
{
    struct scratch_entry *entry = xcalloc(1, sizeof *entry);

    remove_entry(folder, entry_at(folder, path));
    if (folder->is_partly_on_disk)
        unlink(path);
    *entry = (struct scratch_entry){
        .path = xstrdup(path), .contents = contents, .written_at = time(NULL)};
    DL_APPEND(folder->entries, entry);
    folder->entry_count++;
    used_bytes += cost_of(path, contents.length);
    return entry;
}

static bool add_folder(const char *path)
{
    struct scratch_folder *folder = find_room(path, 0);

    if (folder)
        add_entry(folder, path, (struct buffer){0})->is_folder = true;
    return folder != NULL;
}

/* What an earlier process has left on disk must never pass for a file of this one's. */
static char *new_name(const char *parent, const char *prefix)
{
    if (!serial && getentropy(&serial, sizeof serial) != 0)
        abort();
    return xasprintf("%s/%s-%" PRIx64, parent, prefix, ++serial);
}

/* These take the lock. */

char *scratch_new_folder(const char *parent, const char *prefix)
{
    struct scratch_folder *folder = xcalloc(1, sizeof *folder);

    pthread_mutex_lock(&lock);
    char *path = new_name(parent, prefix);

    folder->path = xstrdup(path);
    HASH_ADD_KEYPTR(hh, folders, folder->path, strlen(path), folder);
    shortest_path = MIN(shortest_path, strlen(path));
    longest_path = MAX(longest_path, strlen(path));
    used_bytes += cost_of(path, 0);
    pthread_mutex_unlock(&lock);
    return path;
}

bool scratch_move_to_disk(const char *path, struct error *error)
{
    pthread_mutex_lock(&lock);
    struct scratch_folder *folder = path ? folder_of(path) : NULL;
    bool ok =
        !folder || move_to_disk(folder) || error_errno(error, "cannot write in %s", folder->path);
    pthread_mutex_unlock(&lock);
    return ok;
}

bool scratch_contains(const char *path)
{
    pthread_mutex_lock(&lock);
    bool contains = folder_of(path) != NULL;
    pthread_mutex_unlock(&lock);
    return contains;
}

char *scratch_add_unique_folder(const char *parent, const char *prefix)
{
    pthread_mutex_lock(&lock);
    char *path = new_name(parent, prefix);
    bool is_added = add_folder(path);
    pthread_mutex_unlock(&lock);

    if (is_added)
        return path;
    free(path);
    return NULL;
}

bool scratch_add_folder(const char *path)
{
    pthread_mutex_lock(&lock);
    bool is_added = add_folder(path);
    pthread_mutex_unlock(&lock);
    return is_added;
}

bool scratch_write(const char *path, const void *bytes, size_t length)
{
    struct buffer contents = {0};

    pthread_mutex_lock(&lock);
    struct scratch_folder *folder = find_room(path, length);
    if (folder) {
        buffer_add(&contents, bytes, length);
        add_entry(folder, path, contents);
    }
    pthread_mutex_unlock(&lock);
    return folder != NULL;
}

bool scratch_read(const char *path, struct buffer *contents)
{
    pthread_mutex_lock(&lock);
    const struct scratch_entry *file = file_at(folder_of(path), path);
    if (file)
        buffer_add(contents, file->contents.data, file->contents.length);
    pthread_mutex_unlock(&lock);
    return file != NULL;
}

bool scratch_stat(const char *path, struct stat *status)
{
    pthread_mutex_lock(&lock);
    const struct scratch_entry *file = file_at(folder_of(path), path);
    if (file)
        *status = (struct stat){.st_mode = S_IFREG,
                                .st_size = (off_t)file->contents.length,
                                .st_mtim.tv_sec = file->written_at};
    pthread_mutex_unlock(&lock);
    return file != NULL;
}

bool scratch_rename(const char *from, const char *to)
{
    pthread_mutex_lock(&lock);
    struct scratch_folder *folder = folder_of(from);
    struct scratch_entry *file = folder == folder_of(to) ? file_at(folder, from) : NULL;
    bool is_there = file != NULL;

    if (file && strcmp(from, to) != 0) {
        add_entry(folder, to, file->contents);
        used_bytes -= file->contents.length;
        file->contents = (struct buffer){0};
        remove_entry(folder, file);
        if (folder->is_partly_on_disk) /* a move to disk that failed may have left it there */
            unlink(from);
    }
    pthread_mutex_unlock(&lock);
    return is_there;
}

static bool is_within(const char *path, const char *tree)
{
    size_t length = strlen(tree);

    return strncmp(path, tree, length) == 0 && (!path[length] || path[length] == '/');
}

bool scratch_remove(const char *path)
{
    struct scratch_entry *entry, *next;

    pthread_mutex_lock(&lock);
    struct scratch_folder *folder = folder_of(path);
    bool is_gone = folder && !folder->is_partly_on_disk;

    if (folder && strcmp(folder->path, path) == 0) {
        remove_folder(folder);
    } else if (folder) {
        DL_FOREACH_SAFE (folder->entries, entry, next)
            if (is_within(entry->path, path))
                remove_entry(folder, entry);
    }
    pthread_mutex_unlock(&lock);
    return is_gone;
}

bool scratch_expose(const char *path)
{
    pthread_mutex_lock(&lock);
    struct scratch_folder *folder = folder_of(path);
    struct scratch_entry *file = file_at(folder, path);
    bool ok = !folder || (file ? write_to_disk(folder, file) : make_real_parent(folder, path));

    if (ok && folder)
        remove_entry(folder, file);
    pthread_mutex_unlock(&lock);
    return ok;
}
