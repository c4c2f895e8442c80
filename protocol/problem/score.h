/* From the outcomes of tests to points. Every `outcomes` has one for each test of the package. */
#pragma once

#include "protocol/problem/outcome.h"
#include "protocol/problem/package.h"

/* Both are rounded to hundredths. */
struct score {
    double points;
    double max_points;
    bool passed; /* every test of it did */
};

struct score score_of_group(const struct package_group *group, const struct test_outcome *outcomes);

/* A test earns nothing unless its whole group passed. */
struct score score_of_test(const struct package_group *group, bool group_passed,
                           const struct test_outcome *outcome);

struct score score_of_package(const struct package *package, const struct test_outcome *outcomes);
const char *score_verdict(const struct package *package, const struct test_outcome *outcomes);
