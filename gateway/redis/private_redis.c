#include "gateway/redis/private_redis.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gateway/config/program.h"
#include "protocol/base/child.h"
#include "protocol/base/file.h"
#include "protocol/base/log.h"

#define STOP_POLLS 1000
#define STOP_POLL_US 10000

/* The server's standard input is a locked file that holds its process id. So the lock is held
 * exactly as long as the server lives, and two can never share the data. */
#define LOCK_FILE "redis.lock"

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

struct private_redis *private_redis_open(const char *state_dir, bool create, struct error *error)
{
    struct private_redis *redis = xcalloc(1, sizeof *redis);

    redis->folder = xasprintf("%s/redis", state_dir);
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
    /* clang-format off */
    char *const argv[] = {
        private_redis_program(),
        "--port", "0",
        "--unixsocket", "redis.sock",
        "--unixsocketperm", "600",
        "--appendonly", "yes",
        "--appendfsync", "always",
        "--save", "",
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
