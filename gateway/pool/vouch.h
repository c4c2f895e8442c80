/* Losses that wait for a check of their backend. They hold no slot, and one check serves them all.
 */
#pragma once

#include "gateway/pool/backend.h"

/* With VOUCHING_PENDING, no check has passed within `jobs.patience`, and `why` says so. */
typedef void vouch_fn(void *context, enum vouching vouching, const char *why);

struct vouch_queue {
    struct vouch_wait *waits;
    int64_t jobs; /* that wait here, without the copies for shadows */
};

/* `backend` is NULL if it is gone. */
struct call *vouch_wait(struct vouch_queue *queue, struct loop *loop, struct backend *backend,
                        struct loss loss, vouch_fn *done, void *context);

/* Answers those that can be answered, and starts the checks that are due for the rest. */
void vouch_review(struct vouch_queue *queue, bool is_idle);

/* The backend is about to be closed. */
void vouch_forget(struct vouch_queue *queue, const struct backend *backend);
