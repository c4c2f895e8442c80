/* A call on a judge that is made of one step after another, most of them HTTP requests. */
#pragma once

#include "adapters/shared/endpoint.h"
#include "protocol/base/timer.h"

/* It comes first in its owner's struct, which is the context of every callback and is freed with
 * it. */
struct judge_call {
    struct call call;
    struct judge *judge;
    void (*clear)(void *owner); /* frees what the owner holds; the owner's to set, or to leave */

    /* Under way, and cancelled with the call. An owner that starts one without judge_call_send()
     * puts it here, and forgets it in its `done`. */
    struct call *step;
    struct loop *loop;

    /* The rest is judge_call.c's. */
    outcome_fn *done;
    void *context;
    struct timer *start;
    http_done_fn *on_answer;
};

/* `size` is that of the owner's struct, which is zeroed. `judge` may be NULL. */
NEVER_NULL void *judge_call_new(size_t size, struct judge *judge, struct loop *loop,
                                outcome_fn *done, void *context);

/* For a first step that may end the call, and so must wait for the loop's next turn. */
void judge_call_begin(struct judge_call *call, timer_fn *begin);

/* As endpoint_send(). `on_answer` must start the next step, or end the call. */
void judge_call_send(struct judge_call *call, const struct endpoint *endpoint, const char *path,
                     struct http_request request, http_done_fn *on_answer);

/* Frees the owner and then calls `done`, which may therefore close the backend. `why` may lie in
 * the owner, and is ignored for OUTCOME_DONE. */
void judge_call_end(struct judge_call *call, enum outcome outcome, const char *why);

/* A call whose outcome is known at its start. It ends on the loop's next turn. `why` is copied. */
NEVER_NULL struct call *judge_call_ended(struct loop *loop, enum outcome outcome, const char *why,
                                         outcome_fn *done, void *context);
