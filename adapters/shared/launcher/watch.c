#include "adapters/shared/launcher/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "adapters/shared/launcher/need.h"
#include "adapters/shared/launcher/spawn.h"
#include "adapters/shared/launcher/usage.h"

#define SAMPLE_MS 10

struct watch {
    const struct limits *limits;
    pid_t first; /* the process that the task starts with */
    int pipe_fd; /* -1 after its end */
    int output_fd;
    int64_t written;

    int64_t started_ms;
    int64_t sampled_ms;
    int64_t progress_ms; /* when processor time was last used */
    int64_t cpu_ns;
    struct record record; /* ENDING_EXITED until a limit is hit */
};

int64_t watch_clock_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* False if the pipe had nothing. */
static bool collect_output(struct watch *watch)
{
    static char bytes[65536];

    if (watch->pipe_fd < 0)
        return false;
    ssize_t length = read(watch->pipe_fd, bytes, sizeof bytes);
    need(length >= 0 || errno == EAGAIN, "read a task's output");
    if (length == 0) {
        close(watch->pipe_fd);
        watch->pipe_fd = -1;
    }
    if (length <= 0)
        return false;

    ssize_t kept = MIN(length, watch->limits->output_bytes - watch->written);
    need(write(watch->output_fd, bytes, (size_t)kept) == kept, "keep a task's output");
    watch->written += kept;
    if (kept < length && watch->record.ending == ENDING_EXITED)
        watch->record.ending = ENDING_OUTPUT_LIMIT;
    return true;
}

static void check_limits(struct watch *watch)
{
    const struct limits *limits = watch->limits;
    struct usage usage = usage_sample(limits->memory_bytes);
    int64_t now = watch_clock_ms();

    watch->sampled_ms = now;
    if (usage.cpu_ns != watch->cpu_ns)
        watch->progress_ms = now;
    watch->cpu_ns = usage.cpu_ns;

    if (usage.memory_bytes > limits->memory_bytes)
        watch->record.memory_bytes = usage.memory_bytes;
    else if (usage.cpu_ns / 1000000 >= limits->cpu_ms)
        watch->record.ending = ENDING_CPU_LIMIT;
    else if (now - watch->progress_ms >= limits->idle_ms)
        watch->record.ending = ENDING_IDLE_LIMIT;
    else if (now - watch->started_ms >= limits->wall_ms)
        watch->record.ending = ENDING_WALL_LIMIT;
}

static bool is_within_limits(const struct watch *watch)
{
    return watch->record.ending == ENDING_EXITED &&
           watch->record.memory_bytes <= watch->limits->memory_bytes;
}

/* The first process is not yet waited for, so that its group lasts until end_group(). */
static bool has_ended(pid_t first)
{
    siginfo_t child = {0};

    need(waitid(P_PID, (id_t)first, &child, WEXITED | WNOHANG | WNOWAIT) == 0, "look at a child");
    return child.si_pid != 0;
}

static void follow(struct watch *watch)
{
    struct signalfd_siginfo notice;
    sigset_t child_ended;

    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    int notices = signalfd(-1, &child_ended, SFD_CLOEXEC);
    need(notices >= 0, "wait for signals");

    while (is_within_limits(watch) && !has_ended(watch->first)) {
        struct pollfd sources[] = {{notices, POLLIN, 0}, {watch->pipe_fd, POLLIN, 0}};

        if (watch_clock_ms() - watch->sampled_ms >= SAMPLE_MS) {
            check_limits(watch);
            continue;
        }
        need(poll(sources, 2, SAMPLE_MS) >= 0, "wait for a task");
        if (sources[0].revents)
            need(read(notices, &notice, sizeof notice) > 0, "read a signal");
        collect_output(watch);
    }
    close(notices);
}

static int64_t microseconds(struct timeval time)
{
    return time.tv_sec * 1000000 + time.tv_usec;
}

/* Orphans come to the launcher, so every process is counted here or in its parent. Returns the
 * first one's status. */
static int end_group(struct watch *watch)
{
    struct rusage used;
    int64_t cpu_us = 0;
    int status, first_status = 0;

    pid_t group = getpgid(watch->first);
    need(group > 1 && kill(-group, SIGKILL) == 0, "end a task");
    for (pid_t pid; (pid = wait4(-1, &status, __WALL, &used)) > 0;) {
        cpu_us += microseconds(used.ru_utime) + microseconds(used.ru_stime);
        watch->record.memory_bytes = MAX(watch->record.memory_bytes, used.ru_maxrss * 1024);
        if (pid == watch->first)
            first_status = status;
    }
    need(errno == ECHILD, "wait for a task's processes");
    watch->record.time_ms = (cpu_us + 999) / 1000;
    return first_status;
}

static void settle_ending(struct record *record, const struct limits *limits, int status)
{
    if (record->memory_bytes > limits->memory_bytes) {
        record->ending = ENDING_MEMORY_LIMIT;
    } else if (record->ending == ENDING_EXITED) {
        record->ending = WIFSIGNALED(status) ? ENDING_SIGNALLED : ENDING_EXITED;
        record->code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    }
}

struct record watch_task(const struct task *task, const char *folder, int output_fd)
{
    struct watch watch = {.limits = &task->limits, .output_fd = output_fd};
    int ends[2];

    need(pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0, "make a pipe");
    watch.pipe_fd = ends[0];
    watch.first = spawn(task, folder, ends[1]);
    close(ends[1]);
    watch.started_ms = watch.sampled_ms = watch.progress_ms = watch_clock_ms();

    follow(&watch);
    int status = end_group(&watch);
    while (collect_output(&watch))
        continue;
    if (watch.pipe_fd >= 0)
        close(watch.pipe_fd);
    settle_ending(&watch.record, &task->limits, status);
    return watch.record;
}
