/* Makes a `standard-io@1` package of a foreign problem. The same problem always gives the same
 * bytes. All of it blocks, and takes little memory whatever the tests' size. */
#pragma once

#include "adapters/formats/checker_source.h"

struct conversion {
    struct foreign_problem *problem;
    struct checker_source checker;   /* its text is NULL if AlgoJudge's comparison will do */
    const char *checker_language;    /* an id; the caller may choose another of the family */
    double scale;                    /* the package's points for one of the problem's */
    const struct foreign_test *only; /* if it is set, the package has just these tests of a group */
    size_t only_count;
};

/* Cleans the tests, and settles the checker and the points. A fault refuses the problem. */
struct conversion convert_problem(struct foreign_problem *problem);

/* The problem's limits must be known by now. Each replaces a ZIP whole, or not at all. */
bool convert_write_package(const struct conversion *conversion, const char *path,
                           struct error *error);
bool convert_write_examples(const struct conversion *conversion, const char *path,
                            struct error *error);

/* Writes the ZIP and unpacks it, as the daemon would, into a new folder, which it gives. A fault
 * refuses the problem. */
NEVER_NULL const char *convert_and_unpack(const struct conversion *conversion, const char *zip);

/* What the package calls a group's test, such as 1a. */
struct test_name {
    char text[32];
};

struct test_name convert_test_name(const struct foreign_problem *problem, size_t group,
                                   size_t test);
