#include "gateway/daemon/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "protocol/base/file.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"

#define ID_BYTES 6
#define MAX_ID_LENGTH 64

static bool lock(struct state_dir *state, const char *path, struct error *error)
{
    char *lock_path = xasprintf("%s/lock", path);

    state->lock_fd = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    free(lock_path);
    if (state->lock_fd < 0)
        return error_errno(error, "cannot write in the state_dir %s", path);
    if (flock(state->lock_fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return error_errno(error, "cannot lock the state_dir %s", path);
    return error_set(
        error,
        "another aj-gateway is already running with the state_dir %s. Stop it, or give "
        "this one a state_dir of its own",
        path);
}

static bool create_id(const char *path, struct error *error)
{
    uint8_t random[ID_BYTES];
    char line[2 * ID_BYTES + 1];

    randombytes_buf(random, sizeof random);
    sodium_bin2hex(line, sizeof line, random, sizeof random);
    line[sizeof line - 1] = '\n';
    return file_create_durably(path, line, sizeof line, 0600, error);
}

static bool read_id(struct state_dir *state, const char *folder, struct error *error)
{
    char *path = xasprintf("%s/instance", folder);
    struct buffer contents = {0};
    bool ok = (access(path, F_OK) == 0 || create_id(path, error)) &&
              file_read(path, KIB, &contents, error);

    state->instance_id = buffer_take(&contents);
    state->instance_id[strcspn(state->instance_id, "\r\n")] = '\0';
    if (ok && !text_is_made_of(state->instance_id, TEXT_ALPHANUMERIC "-_", MAX_ID_LENGTH))
        ok = error_set(error, "%s holds no instance id. Remove it to get a new one", path);
    free(path);
    return ok;
}

static void empty_work_folder(const struct state_dir *state)
{
    struct error error;

    if (!file_remove_tree(state->work_folder, &error))
        log_warning("%s", error.text);
}

bool state_dir_open(struct state_dir *state, const char *path, struct error *error)
{
    *state = (struct state_dir){.lock_fd = -1};
    if (!file_make_folders(path, error) || !lock(state, path, error) ||
        !read_id(state, path, error))
        return false;
    state->cache_folder = xasprintf("%s/cache", path);
    /* Not plain "work": with `state_dir: .` that could be a folder of the operator's. */
    state->work_folder = xasprintf("%s/work.tmp", path);
    empty_work_folder(state);
    return file_make_folders(state->cache_folder, error) &&
           file_make_folders(state->work_folder, error);
}

void state_dir_close(struct state_dir *state)
{
    if (state->work_folder)
        empty_work_folder(state);
    if (state->lock_fd >= 0)
        close(state->lock_fd);
    free(state->instance_id);
    free(state->cache_folder);
    free(state->work_folder);
}
