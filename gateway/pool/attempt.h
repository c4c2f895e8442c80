/* One try of some work on one backend. It holds a slot, has a deadline, and tells the backend's
 * health how it went. */
#pragma once

#include "gateway/pool/backend.h"

struct attempt;

/* Does the work on `attempt->backend`, and ends with one of the last four functions here. It
 * returns NULL if it starts nothing, and will cancel the attempt instead. */
typedef struct call *attempt_fn(void *context, struct attempt *attempt);

struct attempt_setup {
    struct backend *backend;
    struct slot *slot; /* the attempt takes it over */
    const char *job_id;
    const char *language;
    bool is_job_to_blame; /* see struct failed_call */
    attempt_fn *start;
    outcome_fn *done;
    void (*withdrawn)(void *context, const char *why); /* NULL unless the work may withdraw */
    void *context;
};

struct attempt {
    struct call call;
    struct backend *backend;
    const struct backend_language *language; /* NULL if the backend lists none */
    const char *job_id;
    struct slot *slot;
    int64_t began;
    int64_t allowed_ms; /* by the latest attempt_allow() */
    int64_t heard_at;   /* when that was; 0 while it is not waiting for the backend */
    bool only_watches;
    bool is_suspect; /* the job may be crashing its judges, so it must stay in this slot */

    /* The work's to set. */
    void (*overdue)(void *work); /* at the deadline, in place of a failure; gets the work's call */
    int64_t longest_run_ms;      /* what the limits of its runs let one take, and all together */
    int64_t all_runs_ms;

    /* The rest is attempt.c's. */
    struct call *running;
    bool is_job_to_blame;
    struct deadline *deadline;
    bool is_doubtful;
    bool is_blameless;
    outcome_fn *done;
    void (*withdrawn)(void *context, const char *why);
    void *context;
    struct attempt *prev, *next; /* on its backend */
};

NEVER_NULL struct attempt *attempt_start(const struct attempt_setup *setup);

/* Starts the deadline again: the backend's `timeout` or, without one, the time given. */
void attempt_allow(struct attempt *attempt, int64_t ms);

/* Stops the deadline, for a wait that is not the backend's doing. */
void attempt_hold(struct attempt *attempt);

/* Says that the judge has the submission, so that a new attempt would lose nothing. */
void attempt_watch(struct attempt *attempt);

/* Says that a broken backend would have given the same result, such as a compilation error. It
 * then counts only if a probe passes afterwards. */
void attempt_doubt(struct attempt *attempt);

/* The `done` of the work's call. */
outcome_fn attempt_end;

/* Ends as OUTCOME_FAILED through a fault that has been shown to be the backend's, and that may
 * spare its other work. The job is not blamed, and the backend stays in service. */
void attempt_fail_blamelessly(struct attempt *attempt, const char *why);

/* Ends as OUTCOME_DONE with a result that is no sign of the backend's health. */
void attempt_conclude(struct attempt *attempt);

/* Ends with nothing sent, and nothing to hold against the job or the backend. */
void attempt_withdraw(struct attempt *attempt, const char *why);
