/* Finds a package's tests: the files in tests/, and those that a group names by their number. The
 * letter case of a file's name makes no difference. */
#pragma once

#include "protocol/problem/package.h"

/* Sets the tests of a package whose configuration is in place, and each group's share of them. */
bool test_set_read(struct package *package, struct error *error);
