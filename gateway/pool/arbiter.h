/* Shares slots and turns with the other gateways: replicas, and the other Runners of a pool. The
 * pool asks, and does not know who answers. */
#pragma once

#include "protocol/base/call.h"
#include "protocol/base/json.h"
#include "protocol/base/loop.h"

struct slot_request {
    const char *backend;
    int64_t slots;
    const char *job_id; /* NULL for a probe */
    const char *holder; /* NULL if the job itself holds it, whichever replica has the job */
    bool is_due;        /* the judge may have the submission already, so there is no refusing */
    bool is_alone;      /* no other slot of the backend may be held meanwhile */
    bool is_spare;      /* it is only of use if nobody wants it, so it is not waited for */
    bool is_capped;     /* it counts towards `pool.max_slots` */
};

struct turn_request {
    const char *backend;
    const char *job_id;
    int64_t interval_ms; /* from the end of this turn to the start of the next */
};

struct decision {
    bool granted;
    int64_t wait_ms;       /* after a refusal, before asking again */
    json_object *previous; /* with a turn: the notes that the last one left; may be NULL */
};

typedef void decision_fn(void *context, const struct decision *decision);

/* Requests are copied. One that is cancelled may yet be granted, so it is given back as well. */
struct arbiter {
    struct call *(*take_slot)(const struct arbiter *arbiter, const struct slot_request *request,
                              decision_fn *done, void *context);
    void (*free_slot)(const struct arbiter *arbiter, const struct slot_request *request);

    /* A refusal gives a job a place in the backend's line, which this gives up. */
    void (*leave_line)(const struct arbiter *arbiter, const char *backend);

    struct call *(*take_turn)(const struct arbiter *arbiter, const struct turn_request *request,
                              decision_fn *done, void *context);

    /* Does nothing unless the job has the turn, or while its kept ticket is in doubt. A NULL
     * `previous` leaves the one that is there. */
    void (*pass_turn)(const struct arbiter *arbiter, const struct turn_request *request,
                      json_object *previous);

    struct loop *loop;
    int64_t replicas;    /* that claim jobs, this one included */
    int64_t peers;       /* gateways of the pool's other Runners */
    bool must_yield;     /* one of those has the same priority or a better one */
    int64_t rejoined_at; /* steady time; a turn from before then may have been given out again */
};

/* For a pool that shares with nobody: it grants everything. */
struct arbiter arbiter_alone(struct loop *loop);

/* Gives a decision that needs no asking, under the rules of a call. */
struct call *arbiter_decide(const struct arbiter *arbiter, struct decision decision,
                            decision_fn *done, void *context);
