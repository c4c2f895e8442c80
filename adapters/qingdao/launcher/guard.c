#include "adapters/qingdao/launcher/guard.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "adapters/shared/launcher/fail.h"

struct guard {
    long most_threads;
    pid_t group;        /* of the latest task that started a thread or a process */
    long threads_bound; /* which has no more than these */
    int questions;
    sem_t has_questions;
};

/* confine_calls() takes clone3 away. */
static const int starting_calls[] = {
    SYS_clone,
#ifdef SYS_fork
    SYS_fork,
    SYS_vfork,
#endif
};

/* Their first argument is a process or a thread, or 0 for the caller. */
static const int aimed_calls[] = {SYS_kill,
                                  SYS_tkill,
                                  SYS_tgkill,
                                  SYS_rt_sigqueueinfo,
                                  SYS_rt_tgsigqueueinfo,
                                  SYS_prlimit64,
                                  SYS_sched_setaffinity,
                                  SYS_sched_setattr,
                                  SYS_sched_setscheduler};

#define CALL_COUNT(calls) (sizeof(calls) / sizeof *(calls))

static long count_threads(pid_t group)
{
    DIR *processes = opendir("/proc");
    long count = 0;

    if (!processes)
        fail("list the processes");
    for (struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        char path[32];
        struct stat threads;

        snprintf(path, sizeof path, "/proc/%d/task", pid);
        if (pid > 0 && getpgid(pid) == group && stat(path, &threads) == 0)
            count += (long)threads.st_nlink - 2;
    }
    closedir(processes);
    return count;
}

/* Counting looks at every process of the machine, so it is done only when the limit may be near. */
static bool may_start_thread(struct guard *guard, pid_t group)
{
    if (group != guard->group || guard->threads_bound >= guard->most_threads)
        guard->threads_bound = count_threads(group);
    guard->group = group;
    return guard->threads_bound++ < guard->most_threads;
}

/* 0 to let the call through, or else its errno. */
static int refusal_of(struct guard *guard, const struct seccomp_notif *call)
{
    pid_t group = getpgid((pid_t)call->pid), target = (pid_t)call->data.args[0];

    if ((pid_t)call->pid == getpid())
        return 0;
    for (size_t i = 0; i < CALL_COUNT(starting_calls); i++)
        if (call->data.nr == starting_calls[i])
            return may_start_thread(guard, group) ? 0 : EAGAIN;
    return target == 0 || target == -group || (target > 0 && getpgid(target) == group) ? 0 : ESRCH;
}

static struct seccomp_notif_resp answer_to(struct guard *guard, const struct seccomp_notif *call)
{
    struct seccomp_notif_resp answer = {.id = call->id};

    /* spawn() asks for larger files than QingdaoU allows. That succeeds, and changes nothing. */
    if (call->data.nr == SYS_prlimit64 && call->data.args[1] == RLIMIT_FSIZE && call->data.args[2])
        return answer;
    answer.error = -refusal_of(guard, call);
    answer.flags = answer.error ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    return answer;
}

static _Noreturn void *answer_questions(void *context)
{
    struct guard *guard = context;

    require(sem_wait(&guard->has_questions) == 0, "start the guard");
    for (;;) {
        struct seccomp_notif call = {0};

        if (ioctl(guard->questions, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) {
            require(errno == ENOENT || errno == EINTR, "hear of a system call");
            continue;
        }
        struct seccomp_notif_resp answer = answer_to(guard, &call);
        require(ioctl(guard->questions, SECCOMP_IOCTL_NOTIF_SEND, &answer) == 0 || errno == ENOENT,
                "answer a system call");
    }
}

/* Other calling conventions are left to confine_calls(), which ends their callers. */
struct rules {
    struct sock_filter steps[128];
    unsigned short count;
};

static void add_step(struct rules *rules, uint16_t code, uint32_t operand, uint8_t skip_if_false)
{
    rules->steps[rules->count++] = (struct sock_filter){code, 0, skip_if_false, operand};
}

static void add_test(struct rules *rules, size_t offset, uint32_t value, uint8_t skip_if_other)
{
    add_step(rules, BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset, 0);
    add_step(rules, BPF_JMP | BPF_JEQ | BPF_K, value, skip_if_other);
}

static void on_call(struct rules *rules, int call, uint32_t action)
{
    add_test(rules, offsetof(struct seccomp_data, nr), (uint32_t)call, 1);
    add_step(rules, BPF_RET | BPF_K, action, 0);
}

static void on_second_argument(struct rules *rules, int call, uint32_t value, uint32_t action)
{
    add_test(rules, offsetof(struct seccomp_data, nr), (uint32_t)call, 3);
    add_test(rules, offsetof(struct seccomp_data, args[1]), value, 1);
    add_step(rules, BPF_RET | BPF_K, action, 0);
}

static void add_rules(struct rules *rules)
{
    const uint32_t refuse = SECCOMP_RET_ERRNO | EPERM;

    for (size_t i = 0; i < CALL_COUNT(starting_calls); i++)
        on_call(rules, starting_calls[i], SECCOMP_RET_USER_NOTIF);
    for (size_t i = 0; i < CALL_COUNT(aimed_calls); i++)
        on_call(rules, aimed_calls[i], SECCOMP_RET_USER_NOTIF);

    /* Other ways to signal a process, to slow it down, or to empty a file past Landlock. */
    on_second_argument(rules, SYS_fcntl, F_SETOWN, refuse);
    on_second_argument(rules, SYS_fcntl, F_SETOWN_EX, refuse);
    on_second_argument(rules, SYS_ioctl, FIOSETOWN, refuse);
    on_second_argument(rules, SYS_ioctl, SIOCSPGRP, refuse);
    on_call(rules, SYS_setpriority, refuse);
    on_call(rules, SYS_ioprio_set, refuse);
    on_call(rules, SYS_truncate, refuse);

    /* Ways to learn the names in the cache past Landlock. */
#ifdef SYS_inotify_init
    on_call(rules, SYS_inotify_init, refuse);
#endif
    on_call(rules, SYS_inotify_init1, refuse);
    on_call(rules, SYS_fanotify_init, refuse);
    add_step(rules, BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0);
}

void guard_start(long most_threads)
{
    static struct guard guard;
    struct rules rules = {0};
    pthread_t thread;

    /* The thread comes first, so that the filter does not bind it. */
    guard.most_threads = most_threads;
    require(sem_init(&guard.has_questions, 0, 0) == 0 &&
                pthread_create(&thread, NULL, answer_questions, &guard) == 0,
            "start the guard");
    add_rules(&rules);
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "give up privileges");
    guard.questions =
        (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                     &(struct sock_fprog){rules.count, rules.steps});
    require(guard.questions >= 0 && sem_post(&guard.has_questions) == 0,
            "install the guard's filter");
}
