/* One try of some work on one backend. It holds a slot, has a deadline, and tells health how it
 * went. */
#pragma once

#include "gateway/pool/member.h"

struct attempt {
    struct call call;
    struct member *member;
    struct member_language *language; /* NULL if the backend lists none */

    /* The rest is attempt.c's. */
    const char *job_id;
    struct slot *slot;
    struct call *running;
    struct timer *deadline;
    int64_t allowed_ms;
    bool doubtful;
    outcome_fn *done;
    void *context;
};

/* Does the work on `attempt->member`, which has a free slot, and ends with attempt_end(). */
typedef struct call *attempt_fn(void *context, struct attempt *attempt);

struct call *attempt_start(struct member *member, const char *language, const char *job_id,
                           attempt_fn *work, void *work_context, outcome_fn *done, void *context);

/* Starts the deadline again: the backend's `timeout` or, without one, the time given. */
void attempt_allow(struct attempt *attempt, int64_t ms);

/* Stops the deadline, for a wait that is not the backend's doing. */
void attempt_hold(struct attempt *attempt);

/* Says that a broken backend would have given the same result, such as a compilation error. It
 * then counts only if a probe passes afterwards. */
void attempt_doubt(struct attempt *attempt);

/* The `done` of the work's call. */
outcome_fn attempt_end;
