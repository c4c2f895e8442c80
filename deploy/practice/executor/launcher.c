/* Starts one program for the practice judge, and says how it ended.
 *
 *     launcher CHANNEL_FD INPUT_FD OUTPUT_FD MAX_FILE_BYTES STACK_BYTES keep-stderr|drop-stderr
 *              PROGRAM [ARG...]
 *
 * The judge cannot do this itself: bubblewrap reports a signal as an exit code, and a child of
 * Python starts with Python's memory on its account.
 *
 * Input and output do not come as descriptors 0 and 1, which bubblewrap would hold open: when a
 * program closes its end of a pipe, the other side must notice.
 *
 * The program is killed when the judge closes its end of the channel, or dies. The first line
 * written to the channel is "ended WAIT_STATUS MICROSECONDS PEAK_KIB" or "failed REASON".
 */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ARG_CHANNEL = 1,
    ARG_INPUT,
    ARG_OUTPUT,
    ARG_MAX_FILE_BYTES,
    ARG_STACK_BYTES,
    ARG_STDERR,
    ARG_PROGRAM
};

static _Noreturn void fail(int channel, const char *what)
{
    dprintf(channel, "failed %s: %s\n", what, strerror(errno));
    _exit(EXIT_FAILURE);
}

static int descriptor(const char *argument)
{
    return (int)strtol(argument, NULL, 10);
}

static void close_streams(char **argv)
{
    close(descriptor(argv[ARG_INPUT]));
    close(descriptor(argv[ARG_OUTPUT]));
}

static bool set_stack(rlim_t bytes)
{
    struct rlimit stack;

    if (getrlimit(RLIMIT_STACK, &stack) != 0)
        return false;
    stack.rlim_cur = bytes < stack.rlim_max ? bytes : stack.rlim_max;
    return setrlimit(RLIMIT_STACK, &stack) == 0;
}

static _Noreturn void become_program(int channel, char **argv)
{
    rlim_t file_bytes = strtoull(argv[ARG_MAX_FILE_BYTES], NULL, 10);
    struct rlimit file_limit = {file_bytes, file_bytes};
    struct rlimit no_core = {0, 0};
    bool keep_stderr = strcmp(argv[ARG_STDERR], "keep-stderr") == 0;
    int errors = keep_stderr ? STDOUT_FILENO : open("/dev/null", O_WRONLY | O_CLOEXEC);
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    if (dup2(descriptor(argv[ARG_INPUT]), STDIN_FILENO) < 0 ||
        dup2(descriptor(argv[ARG_OUTPUT]), STDOUT_FILENO) < 0)
        fail(channel, "redirecting input and output");
    close_streams(argv);
    if (errors < 0 || dup2(errors, STDERR_FILENO) < 0)
        fail(channel, "redirecting standard error");
    if (setrlimit(RLIMIT_FSIZE, &file_limit) != 0 || setrlimit(RLIMIT_CORE, &no_core) != 0 ||
        !set_stack(strtoull(argv[ARG_STACK_BYTES], NULL, 10)))
        fail(channel, "setting limits");
    execvp(argv[ARG_PROGRAM], &argv[ARG_PROGRAM]);
    fail(channel, argv[ARG_PROGRAM]);
}

/* Leaves the program unreaped, so that the id of its process group stays taken. */
static bool has_ended(pid_t program)
{
    siginfo_t info = {0};

    return waitid(P_PID, (id_t)program, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static void await_end_or_hang_up(pid_t program, int child_events, int channel)
{
    struct pollfd watched[] = {{channel, POLLIN, 0}, {child_events, POLLIN, 0}};
    struct signalfd_siginfo event;

    while (!has_ended(program)) {
        if (poll(watched, 2, -1) < 0 || watched[0].revents)
            return;
        if (read(child_events, &event, sizeof event) < 0)
            return;
    }
}

/* Returns the program's wait status. Whatever left its group ends with the sandbox. */
static int kill_and_reap(pid_t program)
{
    int status = 0;

    kill(-program, SIGKILL);
    kill(program, SIGKILL);
    waitpid(program, &status, 0);
    while (waitpid(-program, NULL, 0) > 0)
        continue;
    return status;
}

static long long microseconds(struct timeval time)
{
    return time.tv_sec * 1000000LL + time.tv_usec;
}

static void report(int channel, int status)
{
    struct rusage usage;

    getrusage(RUSAGE_CHILDREN, &usage);
    long long processor_time = microseconds(usage.ru_utime) + microseconds(usage.ru_stime);
    dprintf(channel, "ended %d %lld %ld\n", status, processor_time, usage.ru_maxrss);
}

int main(int argc, char **argv)
{
    if (argc <= ARG_PROGRAM)
        return EXIT_FAILURE;

    int channel = descriptor(argv[ARG_CHANNEL]);
    sigset_t child_signal;

    /* The program must neither inherit the channel nor reach it by tracing this process. */
    if (fcntl(channel, F_SETFD, FD_CLOEXEC) != 0 || prctl(PR_SET_DUMPABLE, 0) != 0)
        fail(channel, "hiding the channel");
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, NULL);
    int child_events = signalfd(-1, &child_signal, SFD_CLOEXEC);
    if (child_events < 0)
        fail(channel, "signalfd");

    pid_t program = fork();
    if (program < 0)
        fail(channel, "fork");
    if (program == 0)
        become_program(channel, argv);
    setpgid(program, program);
    close_streams(argv);

    await_end_or_hang_up(program, child_events, channel);
    report(channel, kill_and_reap(program));
    return EXIT_SUCCESS;
}
