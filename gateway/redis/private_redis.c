#include "gateway/redis/private_redis.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gateway/config/program.h"
#include "protocol/base/file.h"
#include "protocol/base/log.h"

#define STOP_POLLS 1000
#define STOP_POLL_US 10000

/* The server's standard input is a locked file that holds its process id. So the lock is held
 * exactly as long as the server lives, and two can never share the data. */
#define LOCK_FILE "redis.lock"

/* Where the data are, since Redis 7 and before it. */
#define DATA_FOLDER "appendonlydir"
#define DATA_FILE "appendonly.aof"

struct private_redis {
    char *folder;
    int folder_fd;
    char *socket;
    pid_t child; /* 0 unless this process started it */
};

static bool is_installed(const char *name)
{
    char *path = program_find(name);
    bool found = path != NULL;

    free(path);
    return found;
}

char *private_redis_program(void)
{
    return !is_installed("redis-server") && is_installed("valkey-server") ? "valkey-server"
                                                                          : "redis-server";
}

/* Takes `folder` over. */
static struct private_redis *open_folder(char *folder, bool create, struct error *error)
{
    struct private_redis *redis = xcalloc(1, sizeof *redis);

    redis->folder = folder;
    redis->folder_fd = -1;
    if (!create || file_make_folders(redis->folder, error)) {
        redis->folder_fd = open(redis->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (redis->folder_fd < 0)
            error_errno(error, "cannot open %s", redis->folder);
    }
    if (redis->folder_fd < 0) {
        private_redis_close(redis);
        return NULL;
    }
    redis->socket = xasprintf("/proc/self/fd/%d/redis.sock", redis->folder_fd);
    return redis;
}

struct private_redis *private_redis_open(const char *state_dir, bool create, struct error *error)
{
    return open_folder(xasprintf("%s/redis", state_dir), create, error);
}

/* Of this process's control group, as in a container or under systemd's MemoryMax. */
static int64_t group_memory_limit(void)
{
    struct buffer groups = {0}, limit = {0};
    struct error ignored;

    file_read("/proc/self/cgroup", 64 * KIB, &groups, &ignored);
    const char *group = strstr(buffer_text(&groups), "0::/");
    if (group) {
        group += strlen("0::");
        char *path = xasprintf("/sys/fs/cgroup%.*s/memory.max", (int)strcspn(group, "\n"), group);
        file_read(path, KIB, &limit, &ignored);
        free(path);
    }
    int64_t bytes = strtoll(buffer_text(&limit), NULL, 10);
    buffer_clear(&groups);
    buffer_clear(&limit);
    return bytes > 0 ? bytes : INT64_MAX;
}

static int64_t machine_memory(void)
{
    int64_t limit = group_memory_limit();

    return MIN((int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), limit);
}

/* The append-only file is rewritten when it has doubled, beside the old one, so it can take three
 * times the data. Free space does not count: a disk that is full for a day must erase nothing. */
int64_t private_redis_room(const struct private_redis *redis)
{
    int64_t room = machine_memory() / 4;
    struct statvfs disk;

    if (statvfs(redis->folder, &disk) == 0 && disk.f_blocks > 0)
        room = MIN(room, (int64_t)(disk.f_blocks / 8 * disk.f_frsize));
    return room;
}

static int open_file(const struct private_redis *redis, const char *name, int flags)
{
    return openat(redis->folder_fd, name, flags | O_CREAT | O_CLOEXEC, 0600);
}

static void reap(struct private_redis *redis)
{
    if (redis->child && waitpid(redis->child, NULL, WNOHANG) != 0)
        redis->child = 0;
}

static bool start(struct private_redis *redis, int lock_fd, struct error *error)
{
    char max_memory[32];

    snprintf(max_memory, sizeof max_memory, "%" PRId64, machine_memory() / 2);
    /* A snapshot at the head of the file would keep the bytes of entries that `forget` deletes. */
    /* clang-format off */
    char *const argv[] = {
        private_redis_program(),
        "--port", "0",
        "--unixsocket", "redis.sock",
        "--unixsocketperm", "600",
        "--appendonly", "yes",
        "--appendfsync", "always",
        "--aof-use-rdb-preamble", "no",
        "--save", "",
        "--maxmemory", max_memory,
        "--maxmemory-policy", "noeviction",
        "--loglevel", "warning",
        NULL,
    };
    /* clang-format on */
    static char *const environment[] = {NULL};
    struct child_command command = {argv, environment, redis->folder};
    int log_fd = open_file(redis, "redis.log", O_WRONLY | O_TRUNC);

    if (log_fd < 0)
        return error_errno(error, "cannot create %s/redis.log", redis->folder);
    if (ftruncate(lock_fd, 0) != 0) { /* an old id may be another process's by now */
        close(log_fd);
        return error_errno(error, "cannot write %s/" LOCK_FILE, redis->folder);
    }
    if (redis->child)
        waitpid(redis->child, NULL, 0); /* its lock is free, so it has all but gone */
    redis->child = 0;
    bool started = child_spawn(&command, (int[]){lock_fd, log_fd, log_fd}, &redis->child, error);
    close(log_fd);
    if (!started)
        return error_prefix(error, "no `redis:` is configured, so redis-server must be installed");
    if (pwrite(lock_fd, &redis->child, sizeof redis->child, 0) < 0)
        log_warning("cannot record the id of the private Redis, so it will outlast the gateway");
    log_info("started a private Redis; its log is %s/redis.log", redis->folder);
    return true;
}

bool private_redis_ensure(struct private_redis *redis, struct error *error)
{
    int lock_fd = open_file(redis, LOCK_FILE, O_RDWR);

    if (lock_fd < 0)
        return error_errno(error, "cannot open %s/" LOCK_FILE, redis->folder);
    bool ok = flock(lock_fd, LOCK_EX | LOCK_NB) == 0
                  ? start(redis, lock_fd, error)
                  : errno == EWOULDBLOCK || error_errno(error, "cannot lock %s", redis->folder);
    close(lock_fd);
    return ok;
}

const char *private_redis_socket(const struct private_redis *redis)
{
    return redis->socket;
}

static bool is_running(int lock_fd)
{
    return flock(lock_fd, LOCK_SH | LOCK_NB) != 0;
}

void private_redis_stop(struct private_redis *redis)
{
    int lock_fd = open_file(redis, LOCK_FILE, O_RDONLY);
    pid_t pid;

    if (lock_fd < 0)
        return;
    if (is_running(lock_fd) && pread(lock_fd, &pid, sizeof pid, 0) == sizeof pid && pid > 1) {
        kill(pid, SIGTERM);
        for (int i = 0; i < STOP_POLLS && is_running(lock_fd); i++)
            usleep(STOP_POLL_US);
    }
    close(lock_fd);
    reap(redis);
}

static bool has_file(const struct private_redis *redis, const char *name)
{
    return faccessat(redis->folder_fd, name, F_OK, 0) == 0;
}

bool private_redis_is_stopped(const struct private_redis *redis)
{
    int lock_fd = openat(redis->folder_fd, LOCK_FILE, O_RDONLY | O_CLOEXEC);
    bool runs = lock_fd >= 0 && is_running(lock_fd);

    if (lock_fd >= 0)
        close(lock_fd);
    return !runs && (has_file(redis, DATA_FOLDER) || has_file(redis, DATA_FILE));
}

static bool write_piece(void *fd, const char *bytes, size_t length, struct error *error)
{
    return file_write_all(*(int *)fd, bytes, length) || error_errno(error, "cannot write");
}

static bool copy_file(const struct private_redis *from, const struct private_redis *to,
                      const char *name, struct error *error)
{
    int fd = open_file(to, name, O_WRONLY);

    if (fd < 0)
        return error_errno(error, "cannot create %s", name);
    char *path = xasprintf("%s/%s", from->folder, name);
    bool ok = file_stream(path, write_piece, &fd, error);
    free(path);
    close(fd);
    return ok;
}

static bool copy_data(const struct private_redis *from, const struct private_redis *to,
                      struct error *error)
{
    if (!has_file(from, DATA_FOLDER))
        return copy_file(from, to, DATA_FILE, error);

    char *path = xasprintf("%s/" DATA_FOLDER, from->folder);
    DIR *folder = mkdirat(to->folder_fd, DATA_FOLDER, 0700) == 0 ? opendir(path) : NULL;
    bool ok = folder || error_errno(error, "cannot copy %s", path);

    for (const struct dirent *entry; folder && ok && (entry = readdir(folder));) {
        char *name = xasprintf(DATA_FOLDER "/%s", entry->d_name);

        ok = *entry->d_name == '.' || copy_file(from, to, name, error);
        free(name);
    }
    if (folder)
        closedir(folder);
    free(path);
    return ok;
}

struct private_redis *private_redis_copy(const struct private_redis *redis, struct error *error)
{
    char *folder = file_make_temporary_folder(error);
    struct private_redis *copy = folder ? open_folder(folder, false, error) : NULL;

    if (!copy || copy_data(redis, copy, error))
        return copy;
    error_prefix(error, "cannot copy its data to %s, which TMPDIR chooses", copy->folder);
    private_redis_remove_copy(copy);
    private_redis_close(copy);
    return NULL;
}

struct call *private_redis_serve_copy(const struct private_redis *copy, struct loop *loop,
                                      child_done_fn *ended, void *context)
{
    /* clang-format off */
    char *const argv[] = {
        private_redis_program(),
        "--port", "0",
        "--unixsocket", "redis.sock",
        "--appendonly", "yes",
        "--appendfsync", "no",
        "--auto-aof-rewrite-percentage", "0",
        "--save", "",
        "--loglevel", "warning",
        NULL,
    };
    /* clang-format on */
    static char *const environment[] = {NULL};

    return child_run(loop, &(struct child_command){argv, environment, copy->folder}, "", MIB, ended,
                     context);
}

void private_redis_remove_copy(const struct private_redis *copy)
{
    struct error error;

    if (!file_remove_tree(copy->folder, &error))
        log_warning("%s", error.text);
}

void private_redis_close(struct private_redis *redis)
{
    if (!redis)
        return;
    if (redis->folder_fd >= 0)
        close(redis->folder_fd);
    free(redis->socket);
    free(redis->folder);
    free(redis);
}
