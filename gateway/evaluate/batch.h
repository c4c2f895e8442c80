/* One call to an executor, within an attempt: some runs of the solution, or the checker on their
 * outputs. Each output is judged as it comes, and goes into the test results. */
#pragma once

#include "gateway/evaluate/test_results.h"

struct batch_report {
    enum outcome outcome;
    const char *why;
    const struct program *program; /* what the adapter said of its build */
    bool is_doubtful;              /* a program did not build or answer, as on a broken backend */
    const size_t *left;            /* the tests that it has left to other slots */
    size_t left_count;
};

typedef void batch_done_fn(void *context, const struct batch_report *report);

/* Asked now and then while slow tests remain: whether another slot would take some of them. */
typedef bool batch_has_help_fn(void *context);

/* With no tests, it only builds. */
struct call *batch_solve(struct test_results *results, struct attempt *attempt, const size_t *tests,
                         size_t count, batch_has_help_fn *has_help, batch_done_fn *done,
                         void *context);

struct call *batch_check(struct test_results *results, struct attempt *attempt, batch_done_fn *done,
                         void *context);

/* A `done` for a batch that is all of its attempt, which is the context. */
batch_done_fn batch_end_attempt;
