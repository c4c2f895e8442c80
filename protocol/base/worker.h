/* Threads for what would stall the loop: unpacking, hashing, comparing, name look-ups. */
#pragma once

#include "protocol/base/call.h"
#include "protocol/base/loop.h"

/* A thread cannot be interrupted, so a payload must own all that `work` touches: its caller may be
 * gone before it ends. */
struct work_type {
    void (*work)(void *payload);    /* on a worker thread */
    void (*release)(void *payload); /* on the loop, last, also after a cancel */
};

/* Runs on the loop, after `work`. It may take things out of the payload. */
typedef void work_done_fn(void *context, void *payload);

/* With a NULL `done` nobody waits: the work is done even if the loop stops first. */
struct call *worker_run(struct loop *loop, const struct work_type *type, void *payload,
                        work_done_fn *done, void *context);

/* The same for work that takes much memory, such as parsing a large answer. Only one exists at a
 * time, from its start to its release, so many take no more than one, and their `done`s come on
 * different turns of the loop. */
struct call *worker_run_alone(struct loop *loop, const struct work_type *type, void *payload,
                              work_done_fn *done, void *context);

/* Removes a file, or a folder with all it holds, in the background. */
void worker_remove_tree(struct loop *loop, const char *path);

/* For loop.c. */
struct workers *workers_new(struct loop *loop);
void workers_free(struct workers *workers);
