#include "protocol/base/child.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#include "protocol/base/file.h"

#define PIECE_BYTES (64 * KIB)
#define MAX_PIPE_BYTES MIB /* the most that a process without privileges can make a pipe hold */

struct child {
    struct call call;
    struct loop *loop;
    pid_t pid;     /* 0 if it never started */
    int tether[2]; /* a pipe; -1 if there is none */
    struct event *exited;
    struct event *output;
    struct event *complaints;
    size_t max_output;
    struct child_result result;
    child_done_fn *done; /* NULL once cancelled */
    void *context;
    struct child *prev, *next;
};

bool child_spawn(const struct child_command *command, const int streams[3], pid_t *pid,
                 struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; fd++)
        posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
    /* The sockets of libcurl and hiredis are not close-on-exec. */
    posix_spawn_file_actions_addclosefrom_np(&actions, 3);
    posix_spawn_file_actions_addchdir_np(&actions, command->folder);

    posix_spawnattr_init(&attributes);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETSIGMASK);

    int failure = posix_spawnp(pid, command->argv[0], &actions, &attributes, command->argv,
                               command->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return !failure || error_errno(error, "cannot start %s", command->argv[0]);
}

static void close_pipe(struct event **pipe)
{
    if (!*pipe)
        return;
    int fd = event_get_fd(*pipe);
    event_free(*pipe);
    close(fd);
    *pipe = NULL;
}

static void close_all(const int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

static void child_free(struct child *child)
{
    close_all(child->tether, COUNT_OF(child->tether));
    DL_DELETE(child->loop->children, child);
    event_free(child->exited);
    close_pipe(&child->output);
    close_pipe(&child->complaints);
    buffer_clear(&child->result.output);
    buffer_clear(&child->result.complaints);
    free(child);
}

static void kill_group(const struct child *child)
{
    if (child->pid) {
        kill(-child->pid, SIGKILL);
        kill(child->pid, SIGKILL); /* in case it left the group */
    }
}

static void keep_tail(struct buffer *buffer, size_t length)
{
    if (buffer->length <= length)
        return;
    memmove(buffer->data, buffer->data + buffer->length - length, length + 1);
    buffer->length = length;
}

/* Reads what a pipe holds now, up to about `limit`, so that a flood cannot keep the loop. */
static void drain(struct event **pipe, struct buffer *into, int64_t limit)
{
    char piece[PIECE_BYTES];

    for (int64_t total = 0; *pipe && total < limit;) {
        ssize_t length = TEMP_FAILURE_RETRY(read(event_get_fd(*pipe), piece, sizeof piece));

        if (length <= 0) {
            if (length == 0 || errno != EAGAIN)
                close_pipe(pipe);
            return;
        }
        buffer_add(into, piece, (size_t)length);
        total += length;
    }
}

static void collect(struct child *child, int64_t limit)
{
    struct child_result *result = &child->result;

    drain(&child->output, &result->output, limit);
    drain(&child->complaints, &result->complaints, limit);
    keep_tail(&result->complaints, CHILD_COMPLAINT_BYTES);
    if (result->output.length > child->max_output) {
        result->finished =
            error_set(&result->error, "its answer is longer than %zu bytes", child->max_output);
        close_pipe(&child->output);
        kill_group(child);
    }
}

static void on_readable(evutil_socket_t fd, short what, void *child)
{
    (void)fd;
    (void)what;
    collect(child, PIECE_BYTES);
}

/* Whether the child has exited; if so, it is reaped and its group is gone. */
static bool reap(struct child *child)
{
    siginfo_t end = {0};

    /* It stays a zombie for the kill, so that its id cannot be another group's by then. */
    if (waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || !end.si_pid)
        return false;
    kill_group(child);
    waitpid(child->pid, NULL, 0);
    child->pid = 0;
    if (end.si_code == CLD_EXITED)
        child->result.exit_code = end.si_status;
    else
        child->result.signal = end.si_status;
    return true;
}

static void on_some_child_exited(evutil_socket_t signal_number, short what, void *context)
{
    struct child *child = context;

    (void)signal_number;
    (void)what;
    if (child->pid && !reap(child))
        return;
    collect(child, MAX_PIPE_BYTES);
    if (child->done)
        child->done(child->context, &child->result);
    child_free(child);
}

static void cancel_child(struct call *call)
{
    struct child *child = (struct child *)call;

    child->done = NULL;
    kill_group(child);
}

/* Returns the child's end, or -1. */
static int open_pipe(struct child *child, struct event **ours)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    evutil_make_socket_nonblocking(ends[0]);
    *ours = allocated(
        event_new(child->loop->events, ends[0], EV_READ | EV_PERSIST, on_readable, child));
    event_add(*ours, NULL);
    return ends[1];
}

/* A file in memory: it needs no feeding, and the child may read it late or never. */
static int open_input(const char *input)
{
    int fd = memfd_create("input", MFD_CLOEXEC);

    if (fd >= 0 && !(file_write_all(fd, input, strlen(input)) && lseek(fd, 0, SEEK_SET) == 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

/* Has the kernel kill the group when this process dies, however it dies. We alone hold the pipe,
 * and whichever end is closed first signals the owner of the other. The kernel remembers the group
 * itself and not its number, so a later one with the same number is safe. */
static void tie(const struct child *child)
{
    for (size_t i = 0; i < COUNT_OF(child->tether); i++) {
        fcntl(child->tether[i], F_SETOWN, -child->pid);
        fcntl(child->tether[i], F_SETSIG, SIGKILL);
        fcntl(child->tether[i], F_SETFL, O_ASYNC);
    }
}

static bool start(struct child *child, const struct child_command *command, const char *input)
{
    struct error *error = &child->result.error;
    int streams[] = {open_input(input), open_pipe(child, &child->output),
                     open_pipe(child, &child->complaints)};
    bool started = streams[0] >= 0 && streams[1] >= 0 && streams[2] >= 0 &&
                           pipe2(child->tether, O_CLOEXEC) == 0
                       ? child_spawn(command, streams, &child->pid, error)
                       : error_errno(error, "cannot start %s", command->argv[0]);

    if (started)
        tie(child);
    close_all(streams, COUNT_OF(streams));
    return started;
}

struct call *child_run(struct loop *loop, const struct child_command *command, const char *input,
                       size_t max_output, child_done_fn *done, void *context)
{
    struct child *child = xcalloc(1, sizeof *child);

    *child = (struct child){.call = {cancel_child},
                            .loop = loop,
                            .tether = {-1, -1},
                            .max_output = max_output,
                            .done = done,
                            .context = context};
    DL_APPEND(loop->children, child);
    child->exited = allocated(evsignal_new(loop->events, SIGCHLD, on_some_child_exited, child));
    event_add(child->exited, NULL);

    child->result.finished = start(child, command, input);
    if (!child->result.finished) {
        child->pid = 0;
        event_active(child->exited, EV_SIGNAL, 1);
    }
    return &child->call;
}

void children_reap(struct loop *loop)
{
    struct child *child, *next;

    DL_FOREACH_SAFE (loop->children, child, next) {
        kill_group(child);
        if (child->pid)
            waitpid(child->pid, NULL, 0);
        child_free(child);
    }
}
