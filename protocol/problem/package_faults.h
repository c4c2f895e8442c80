/* What is almost surely a mistake in a package, although it can be read. */
#pragma once

#include "protocol/problem/package.h"

/* Adds a sentence for each, with its remedy. It blocks. */
void package_list_faults(const struct package *package, struct string_list *faults);
