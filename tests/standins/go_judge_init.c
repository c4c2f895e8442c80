/* The first process in a container of the stand-in go-judge: init REPORT_FD PROGRAM [ARGUMENT...]
 *
 * A child of Python would start with Python's memory on its account. This writes an empty line
 * once SIGTERM would kill the program, and at the end "WAIT_STATUS NANOSECONDS PEAK_BYTES". */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static long long nanoseconds(struct timeval time)
{
    return time.tv_sec * 1000000000LL + time.tv_usec * 1000LL;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return EXIT_FAILURE;
    int report = (int)strtol(argv[1], NULL, 10), status = 0;
    sigset_t awaited, before;
    struct rusage used;

    fcntl(report, F_SETFD, FD_CLOEXEC);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    pid_t program = fork();
    if (program < 0)
        return EXIT_FAILURE;
    if (program == 0) {
        setpgid(0, 0);
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(argv[2], &argv[2]);
        _exit(EXIT_FAILURE);
    }
    setpgid(program, program);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    dprintf(report, "\n");

    while (sigwaitinfo(&awaited, NULL) < 0)
        continue;
    kill(-program, SIGKILL);
    wait4(program, &status, 0, &used);
    dprintf(report, "%d %lld %lld\n", status,
            nanoseconds(used.ru_utime) + nanoseconds(used.ru_stime), used.ru_maxrss * 1024LL);
    return EXIT_SUCCESS;
}
