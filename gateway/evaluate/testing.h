/* An attempt on an executor: runs the solution on every test.
 *
 * The attempt's own slot leads. While no other job wants them, free slots of its group help, each
 * with a share of the tests; a share that comes to nothing there goes back to the lead. At the end
 * the lead runs the narrow misses once more. */
#pragma once

#include "gateway/evaluate/sheet.h"

struct testing_options {
    struct pool *pool;
    const struct demand *demand;
    bool may_spread;
    int64_t retries;
};

/* The sheet is complete, but for a checker's word, if the attempt ends in OUTCOME_DONE. */
struct call *testing_start(struct sheet *sheet, struct attempt *attempt,
                           struct testing_options options);
