/* From the outcomes of tests to points, and to the `details` attachment, which is byte for byte the
 * official Runner's. Every `outcomes` has one for each test of the package. */
#pragma once

#include "protocol/problem/outcome.h"
#include "protocol/problem/package.h"
#include "protocol/runner/result.h"

/* Both are rounded to hundredths. */
struct score {
    double points;
    double max_points;
    bool passed; /* every test of it did */
};

/* A test earns nothing unless its whole group passed. */
struct score score_of_test(const struct package_group *group, bool group_passed,
                           const struct test_outcome *outcome);

struct score score_of_package(const struct package *package, const struct test_outcome *outcomes);
const char *score_verdict(const struct package *package, const struct test_outcome *outcomes);

struct compilation {
    const char *status; /* OK, WARNING or ERROR */
    const char *log;
};

/* Replaces `result` with the verdict, score and details. `outcomes` has one for each test of the
 * package. `language` is NULL for `output-only@1`. */
void details_conclude(const struct package *package, const struct language *language,
                      struct compilation compilation, const struct test_outcome *outcomes,
                      struct result *result);
