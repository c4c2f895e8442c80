/* From a grader's tests to a result: by the package's groups as for an executor, or without a
 * package at one point for each test. */
#pragma once

#include "adapters/command/grade.h"
#include "adapters/grader.h"

/* For GRADE_TESTS and GRADE_COMPILE_ERROR. False if the tests are not those of the package. */
bool command_score(const struct grade *grade, const struct ticket_package *read,
                   struct result *result, struct error *error);
