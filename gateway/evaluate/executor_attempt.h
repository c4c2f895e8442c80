/* An attempt on an executor: runs the solution on every test that is due. */
#pragma once

#include "gateway/evaluate/test_results.h"

struct executor_options {
    struct pool *pool;
    const struct needs *needs;
    bool may_spread;
    bool may_be_repeated;
    bool stops_early; /* see skipping.h */
};

/* The results are complete, but for a checker's word, if the attempt ends in OUTCOME_DONE. */
struct call *executor_attempt_start(struct test_results *results, struct attempt *attempt,
                                    struct executor_options options);
