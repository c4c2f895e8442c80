/* What an executor is asked for a test, and how its answer goes onto the sheet. */
#pragma once

#include "gateway/evaluate/sheet.h"

/* Owns an execution and everything that it points to. */
struct runs {
    struct execution execution;
    struct program interactor;
    size_t *tests; /* for each run, an index into the package's tests */
    struct string_list paths;
};

/* `build_path` may be NULL. Outputs go into `folder`. */
void runs_of_solution(struct runs *runs, const struct sheet *sheet, const struct attempt *attempt,
                      const char *folder, const char *build_path, const size_t *tests,
                      size_t count);

/* One for each test, on the outputs that the sheet has. */
void runs_of_checker(struct runs *runs, const struct sheet *sheet, const struct attempt *attempt,
                     const char *folder);

void runs_clear(struct runs *runs);

/* A solution's result with its time as on a machine of `time_factor` 1, on the same side of the
 * limit as it was measured. */
struct run_result runs_even_out(const struct run *run, double time_factor, int64_t limit_ms);
