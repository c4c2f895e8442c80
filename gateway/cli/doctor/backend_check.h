/* Tries one backend: the pool's own first health check, then on an executor a probe in each
 * language and the sample program, and on a grader its advice, a sample job if it can take one, and
 * its list of problems. It makes one call at a time, so it takes one slot. */
#pragma once

#include "gateway/pool/backend.h"
#include "protocol/base/timer.h"

enum condition {
    CONDITION_UNKNOWN,
    CONDITION_OK,
    CONDITION_UNTESTED, /* a grader, or a language of one, that could not be tried */
    CONDITION_ABSENT,   /* a language that the judge does not have */
    CONDITION_BROKEN,
    CONDITION_DOWN,
    CONDITION_BUSY,
};

const char *condition_name(enum condition condition);

/* Whether jobs can be expected to get through. */
bool condition_serves(enum condition condition);

struct backend_check {
    const struct backend *backend;
    enum condition condition;  /* unknown until the check is over */
    enum condition *languages; /* as many as the backend's configuration has */
    const struct backend_language *timed_in;
    int64_t time_ms; /* of the sample program; 0 if it was not timed */
    bool has_catalog;
    struct catalog catalog; /* a grader's problems */

    /* The rest is backend_check.c's. */
    json_object *findings;
    bool is_up;
    size_t next_language;
    size_t guesses; /* at a language, for a grader that lists none */
    bool has_passed_job;
    bool has_failed_job;
    struct error first_guess_failure;
    struct call *step;
    struct timer *resume;
    int64_t patience_ms;
    int64_t dial_in_until; /* 0 unless a judge is awaited */
    int64_t busy_since;    /* 0 unless the last answer was "busy" */
    timer_fn *done;
    void *context;
};

/* No wait for a backend is longer than `patience_ms`. */
void backend_check_start(struct backend_check *check, const struct backend *backend,
                         int64_t patience_ms, json_object *findings, timer_fn *done, void *context);

/* Also stops one that is under way. */
void backend_check_destroy(struct backend_check *check);

/* Whether the machines of each group are alike, once their `time_factor` is allowed for. */

void speed_compare_groups(const struct backend_check *checks, size_t count, json_object *findings);
