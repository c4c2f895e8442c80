#include "adapters/shared/launcher/spawn.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "adapters/shared/launcher/confine.h"
#include "adapters/shared/launcher/fail.h"

#define LEAST_STACK_BYTES (8 << 20)
#define WRITTEN_FILE_BYTES (256 << 20)
#define INHERITED_FILES 1024

void spawn_protect_launcher(void)
{
    sigset_t all;

    for (int fd = STDERR_FILENO + 1; fd < INHERITED_FILES; fd++)
        close(fd);
    sigfillset(&all);
    require(sigprocmask(SIG_SETMASK, &all, NULL) == 0 && signal(SIGCHLD, SIG_DFL) != SIG_ERR &&
                prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 &&
                setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0,
            "protect the launcher");
}

/* A seekable file that holds this input and no other. */
static int open_input(struct span input)
{
    int fd = memfd_create("input", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    require(fd >= 0, "create the input");
    span_copy(input, fd);
    require(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) == 0 &&
                lseek(fd, 0, SEEK_SET) == 0,
            "seal the input");
    return fd;
}

/* The stack may use the whole memory limit, as far as the judge allows. */
static void set_limits(const struct limits *limits)
{
    struct rlimit stack, file = {WRITTEN_FILE_BYTES, WRITTEN_FILE_BYTES};

    require(getrlimit(RLIMIT_STACK, &stack) == 0, "read the stack limit");
    stack.rlim_cur = MIN((rlim_t)MAX(limits->memory_bytes, LEAST_STACK_BYTES), stack.rlim_max);
    require(setrlimit(RLIMIT_STACK, &stack) == 0 && setrlimit(RLIMIT_FSIZE, &file) == 0,
            "set the limits of the stack and of files");
}

static void set_environment(char **settings)
{
    const char *path = getenv("PATH");

    require(path && clearenv() == 0 && setenv("PATH", path, 1) == 0, "pass on PATH");
    for (; *settings; settings++)
        require(putenv(*settings) == 0, "set the environment");
}

static void reset_signals(void)
{
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void prepare(const struct launcher_task *task, const char *folder, const int streams[3])
{
    pid_t launcher_group = getpgrp();

    for (int fd = 0; fd < 3; fd++)
        require(dup2(streams[fd], fd) == fd, "connect the standard streams");
    require(chdir(folder) == 0, "enter the task's folder");
    require(setpgid(0, 0) == 0, "start a process group");
    set_limits(&task->limits);
    set_environment(task->environment);
    reset_signals();
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "give up privileges");
    confine_files();
    confine_calls(getppid(), launcher_group);
    if (!task->is_build)
        confine_modes();
}

/* A process keeps its time and its peak memory across exec. So the one that was prepared starts a
 * sibling, which inherits all the rest and has used next to nothing. */
static pid_t start_sibling(char **argv)
{
    char action[256], nothing;
    int lifeline[2];

    require(pipe2(lifeline, O_CLOEXEC) == 0, "make a pipe");
    snprintf(action, sizeof action, "start %s", argv[0]);
    pid_t pid = (pid_t)syscall(SYS_clone, CLONE_PARENT | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid == 0) {
        /* The program could stop its elder, which the launcher waits for, so let that end first. */
        close(lifeline[1]);
        require(read(lifeline[0], &nothing, 1) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0,
                action);
        execvp(argv[0], argv);
    }
    require(pid > 0, action);
    return pid;
}

/* The pipe closes unused when the child's program starts. */
static void pass_on_complaint(int fd)
{
    char complaint[512];
    ssize_t length = read(fd, complaint, sizeof complaint);

    require(length >= 0, "hear from a child");
    if (length > 0) {
        fwrite(complaint, 1, (size_t)length, stderr);
        exit(EXIT_FAILURE);
    }
}

static pid_t start_on(const struct launcher_task *task, const char *folder, const int streams[3])
{
    int complaints[2];
    pid_t *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    require(shared != MAP_FAILED && pipe2(complaints, O_CLOEXEC) == 0, "prepare for a child");
    pid_t preparer = fork();
    require(preparer >= 0, "start a process");
    if (preparer == 0) {
        fail_to(complaints[1]);
        prepare(task, folder, streams);
        *shared = start_sibling(task->argv);
        _exit(EXIT_SUCCESS);
    }
    close(complaints[1]);
    pass_on_complaint(complaints[0]);
    close(complaints[0]);
    require(waitpid(preparer, NULL, 0) == preparer && *shared > 0, "start a task");

    pid_t pid = *shared;
    munmap(shared, sizeof *shared);
    return pid;
}

pid_t spawn(const struct launcher_task *task, const char *folder, int output_fd)
{
    int input = open_input(task->input);
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

    require(nowhere >= 0, "open /dev/null");
    pid_t pid =
        start_on(task, folder, (int[]){input, output_fd, task->is_build ? output_fd : nowhere});
    close(input);
    close(nowhere);
    return pid;
}
