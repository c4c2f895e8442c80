/* One call to an executor, within an attempt: some runs of the solution, or all of the checker.
 * Each output is judged as it comes, and the results go onto the sheet. */
#pragma once

#include "gateway/evaluate/sheet.h"

struct shift_report {
    enum outcome outcome;
    const char *why;
    const struct program *program; /* what the adapter said of its build */
    bool proven; /* an answer was seen to be right, and nothing crashed after it */
};

typedef void shift_done_fn(void *context, const struct shift_report *report);

/* `build_path` may be NULL. With no tests, it only builds. */
struct call *shift_solve(struct sheet *sheet, struct attempt *attempt, const char *build_path,
                         const size_t *tests, size_t count, shift_done_fn *done, void *context);

struct call *shift_check(struct sheet *sheet, struct attempt *attempt, shift_done_fn *done,
                         void *context);

/* A `done` for a shift that is all of its attempt, which is the context. */
shift_done_fn shift_end_attempt;
