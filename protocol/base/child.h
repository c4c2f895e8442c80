/* Child processes. Each starts without a shell, in a process group of its own, with default signal
 * handling, and with no file or variable of ours but those it is given. */
#pragma once

#include "protocol/base/buffer.h"
#include "protocol/base/call.h"
#include "protocol/base/error.h"
#include "protocol/base/loop.h"

#include <sys/types.h>

struct child_command {
    char *const *argv; /* a program named without a slash is looked up on our PATH */
    char *const *environment;
    const char *folder;
};

/* Starts a process and leaves it to the caller. `streams` become its descriptors 0, 1 and 2. */
bool child_spawn(const struct child_command *command, const int streams[3], pid_t *pid,
                 struct error *error);

#define CHILD_COMPLAINT_BYTES ((size_t)(4 * KIB))

struct child_result {
    bool finished;      /* false if it could not start, or was killed for writing too much */
    struct error error; /* says which */
    int exit_code;
    int signal; /* what killed it, or 0 */
    struct buffer output;
    struct buffer complaints; /* the last CHILD_COMPLAINT_BYTES of standard error */
};

/* It may take `output` over, and leave it empty. */
typedef void child_done_fn(void *context, struct child_result *result);

/* Runs a process on `input`, which is copied, and collects what it writes. Its whole group is
 * killed when it exits, when the call is cancelled, and when this process dies. There is no timeout
 * but the caller's cancel. */
struct call *child_run(struct loop *loop, const struct child_command *command, const char *input,
                       size_t max_output, child_done_fn *done, void *context);

/* For loop.c: waits for the children that were killed. */
void children_reap(struct loop *loop);
