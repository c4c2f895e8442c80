#include "adapters/shared/launcher/usage.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "adapters/shared/launcher/need.h"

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

    need(add_children(&usage, getpid(), getpid(), share_pages), "list child processes in /proc");
    return usage;
}

struct usage usage_sample(int64_t memory_limit)
{
    struct usage rough = sample(false);

    return rough.memory_bytes > memory_limit ? sample(true) : rough;
}
