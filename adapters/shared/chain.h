/* A call on a judge that is made of one step after another, most of them HTTP requests, and what
 * any such judge means by a refusal. */
#pragma once

#include "adapters/adapter.h"
#include "protocol/base/http.h"
#include "protocol/base/timer.h"

/* It comes first in its owner's struct, which is the context of every callback and is freed with
 * it. */
struct chain {
    struct call call;
    struct judge *judge;
    void (*clear)(void *owner); /* frees what the owner holds; the owner's to set, or to leave */

    /* Under way, and cancelled with the chain. An owner that starts one without chain_send() puts
     * it here, and forgets it in its `done`. */
    struct call *step;
    struct loop *loop;

    /* The rest is chain.c's. */
    outcome_fn *done;
    void *context;
    struct timer *start;
    http_done_fn *on_answer;
    bool was_once; /* the latest request was not safe to send twice */
};

/* `size` is that of the owner's struct, which is zeroed. `backend` may be NULL for a call that
 * never keeps it quiet or heeds a refusal. */
NEVER_NULL void *chain_new(size_t size, struct judge *judge, struct loop *loop, outcome_fn *done,
                           void *context);

/* For a first step that may end the call, and so must wait for the loop's next turn. */
void chain_begin(struct chain *chain, timer_fn *begin);

/* `on_answer` must send the next request, or end the call. */
void chain_send(struct chain *chain, const struct http_request *request, http_done_fn *on_answer);

/* For an answer that is not the one wanted: keeps to its Retry-After, and says whether the judge is
 * busy or has failed. It is never busy if it may have stored a submission. */
enum outcome chain_heed_refusal(struct chain *chain, const struct http_answer *answer);

/* No call on the backend starts for at least so long. */
void chain_keep_quiet(struct chain *chain, int64_t ms);

/* Frees the owner and then calls `done`, which may therefore close the backend. `why` may lie in
 * the owner, and is ignored for OUTCOME_DONE. */
void chain_end(struct chain *chain, enum outcome outcome, const char *why);
