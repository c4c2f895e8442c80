/* Work under way. Every function that returns a `struct call *` keeps these rules:
 *
 * - Its `done` runs exactly once, from the event loop and never before the function returns,
 *   unless the call is cancelled first.
 * - The handle is dead once `done` starts, so `done` begins by forgetting it.
 * - What `done` is given lasts until it returns.
 * - After a cancel, nothing that the caller lent is touched again. */
#pragma once

#include <stddef.h>

/* Comes first in the struct of whatever implements a call. */
struct call {
    void (*cancel)(struct call *call);
};

/* Cancels `*call`, if there is one, and forgets it. */
static inline void call_cancel(struct call **call)
{
    struct call *running = *call;

    *call = NULL;
    if (running)
        running->cancel(running);
}
