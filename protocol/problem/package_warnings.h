/* What a package's author should hear before a participant does: test files that programs will
 * misread or that the official Runner treats differently, and files in tests/ that are not used. */
#pragma once

#include "protocol/problem/package.h"

/* Adds a sentence for each. It blocks, but reads only the two ends of a file. */
void package_list_warnings(const struct package *package, struct string_list *warnings);
