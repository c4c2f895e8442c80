#include "adapters/shared/launcher/watch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "adapters/shared/launcher/condense.h"
#include "adapters/shared/launcher/fail.h"
#include "adapters/shared/launcher/spawn.h"

/* What the launcher's descendants use at this moment, from /proc. It serves to stop them in time;
 * the figures that are reported come from wait4(). */
struct usage {
    int64_t cpu_ns;
    int64_t memory_bytes;
    int extra_threads; /* beyond the first of each process */
};

#define SECOND_NS INT64_C(1000000000)

/* Places in /proc/PID/stat, counted from the end of the name, and in statm. */
enum {
    STAT_CHILDREN_USER_TICKS = 14,
    STAT_CHILDREN_SYSTEM_TICKS = 15,
    STATM_RESIDENT_PAGES = 1
};

struct proc_file {
    char text[2048];
};

/* False, with an empty text, if the thread has gone. */
static bool read_proc(pid_t pid, pid_t thread, const char *name, struct proc_file *file)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, thread, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    file->text[0] = '\0';
    if (fd < 0)
        return false;
    ssize_t length = read(fd, file->text, sizeof file->text - 1);
    file->text[MAX(length, 0)] = '\0';
    close(fd);
    return true;
}

/* 0 if `text` is NULL or has too few words. */
static int64_t number_at(const char *text, int spaces)
{
    for (; text && spaces > 0; spaces--)
        text = strchr(text + 1, ' ');
    return text ? strtoll(text, NULL, 10) : 0;
}

/* With the children that it has waited for. */
static int64_t cpu_ns_of(pid_t pid)
{
    struct proc_file stat;
    struct timespec own = {0};
    clockid_t clock;

    if (clock_getcpuclockid(pid, &clock) == 0)
        clock_gettime(clock, &own);
    if (!read_proc(pid, pid, "stat", &stat) || !stat.text[0])
        return 0;
    const char *fields = strrchr(stat.text, ')');
    int64_t ticks =
        number_at(fields, STAT_CHILDREN_USER_TICKS) + number_at(fields, STAT_CHILDREN_SYSTEM_TICKS);
    return own.tv_sec * SECOND_NS + own.tv_nsec + ticks * (SECOND_NS / sysconf(_SC_CLK_TCK));
}

static int64_t memory_of(pid_t pid, pid_t thread, bool share_pages)
{
    struct proc_file file;

    if (share_pages && read_proc(pid, thread, "smaps_rollup", &file))
        return number_at(strstr(file.text, "\nPss:"), 1) * 1024;
    if (!read_proc(pid, thread, "statm", &file) || !file.text[0])
        return 0;
    return number_at(file.text, STATM_RESIDENT_PAGES) * sysconf(_SC_PAGESIZE);
}

static void add_process(struct usage *usage, pid_t pid, bool share_pages);

static bool add_children(struct usage *usage, pid_t pid, pid_t thread, bool share_pages)
{
    struct proc_file children;
    char *rest = children.text;
    bool listed = read_proc(pid, thread, "children", &children);

    for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
        add_process(usage, child, share_pages);
    return listed;
}

/* A parent is read before its children, so that one that it waits for is never counted twice. */
static void add_process(struct usage *usage, pid_t pid, bool share_pages)
{
    char path[32];
    int64_t memory = 0;

    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    if (!threads)
        return;
    usage->cpu_ns += cpu_ns_of(pid);
    for (struct dirent *entry; (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);

        if (thread <= 0)
            continue;
        usage->extra_threads += thread != pid;
        if (memory == 0) /* a first thread that has ended shows none */
            memory = memory_of(pid, thread, share_pages);
        add_children(usage, pid, thread, share_pages);
    }
    usage->memory_bytes += memory;
    closedir(threads);
}

static struct usage sample(bool share_pages)
{
    struct usage usage = {0};

    require(add_children(&usage, getpid(), getpid(), share_pages), "list child processes in /proc");
    return usage;
}

/* Pages that processes share are slow to tell apart, and count once for each of them as long as the
 * sum is within `memory_limit`. */
static struct usage usage_sample(int64_t memory_limit)
{
    struct usage rough = sample(false);

    return rough.memory_bytes > memory_limit ? sample(true) : rough;
}

/* A sample reads a file for each thread, so a runtime with many is looked at less often. */
#define SAMPLE_MS 10
#define THREADED_SAMPLE_MS 30
#define FEW_THREADS 8

struct watch {
    const struct limits *limits;
    pid_t first; /* the process that the task starts with */
    int pipe_fd; /* -1 after its end */
    int output_fd;
    int64_t written; /* by the task */
    int64_t stored;  /* of that, in `output_fd` */
    bool condenses;
    struct condenser condenser;

    int64_t started_ms;
    int64_t next_sample_ms;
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
    static uint8_t bytes[65536];

    if (watch->pipe_fd < 0)
        return false;
    ssize_t length = read(watch->pipe_fd, bytes, sizeof bytes);
    require(length >= 0 || errno == EAGAIN, "read a task's output");
    if (length == 0) {
        close(watch->pipe_fd);
        watch->pipe_fd = -1;
    }
    if (length <= 0)
        return false;

    ssize_t allowed = MIN(length, watch->limits->output_bytes - watch->written);
    ssize_t wanted =
        watch->condenses ? (ssize_t)condense(&watch->condenser, bytes, (size_t)allowed) : allowed;
    ssize_t kept = MIN(wanted, watch->limits->stored_bytes - watch->stored);

    require(kept == 0 || write(watch->output_fd, bytes, (size_t)kept) == kept,
            "keep a task's output");
    watch->written += allowed;
    watch->stored += kept;
    if ((allowed < length || kept < wanted) && watch->record.ending == ENDING_EXITED)
        watch->record.ending = ENDING_OUTPUT_LIMIT;
    return true;
}

static void check_limits(struct watch *watch)
{
    const struct limits *limits = watch->limits;
    struct usage usage = usage_sample(limits->memory_bytes);
    int64_t now = watch_clock_ms();

    watch->next_sample_ms =
        now + (usage.extra_threads > FEW_THREADS ? THREADED_SAMPLE_MS : SAMPLE_MS);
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

    require(waitid(P_PID, (id_t)first, &child, WEXITED | WNOHANG | WNOWAIT) == 0,
            "look at a child");
    return child.si_pid != 0;
}

static void follow(struct watch *watch)
{
    struct signalfd_siginfo notice;
    sigset_t child_ended;

    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    int notices = signalfd(-1, &child_ended, SFD_CLOEXEC);
    require(notices >= 0, "wait for signals");

    while (is_within_limits(watch) && !has_ended(watch->first)) {
        struct pollfd sources[] = {{notices, POLLIN, 0}, {watch->pipe_fd, POLLIN, 0}};
        int64_t wait_ms = watch->next_sample_ms - watch_clock_ms();

        if (wait_ms <= 0) {
            check_limits(watch);
            continue;
        }
        require(poll(sources, 2, (int)wait_ms) >= 0, "wait for a task");
        if (sources[0].revents)
            require(read(notices, &notice, sizeof notice) > 0, "read a signal");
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
    require(group > 1 && kill(-group, SIGKILL) == 0, "end a task");
    for (pid_t pid; (pid = wait4(-1, &status, __WALL, &used)) > 0;) {
        cpu_us += microseconds(used.ru_utime) + microseconds(used.ru_stime);
        watch->record.memory_bytes = MAX(watch->record.memory_bytes, used.ru_maxrss * 1024);
        if (pid == watch->first)
            first_status = status;
    }
    require(errno == ECHILD, "wait for a task's processes");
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

struct record watch_task(const struct launcher_task *task, const char *folder, int output_fd)
{
    struct watch watch = {.limits = &task->limits,
                          .output_fd = output_fd,
                          .condenses = task->compared_characters > 0,
                          .condenser = {.characters_left = task->compared_characters}};
    int ends[2];

    require(pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0, "make a pipe");
    watch.pipe_fd = ends[0];
    watch.first = spawn(task, folder, ends[1]);
    close(ends[1]);
    watch.started_ms = watch.progress_ms = watch_clock_ms();
    watch.next_sample_ms = watch.started_ms + SAMPLE_MS;

    follow(&watch);
    int status = end_group(&watch);
    while (collect_output(&watch))
        continue;
    if (watch.pipe_fd >= 0)
        close(watch.pipe_fd);
    settle_ending(&watch.record, &task->limits, status);
    return watch.record;
}
