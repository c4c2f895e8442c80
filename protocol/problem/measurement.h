/* What a trial reports: how long a package's model solutions take. */
#pragma once

#include "protocol/problem/package.h"
#include "protocol/runner/result.h"

/* Adds the rows of one model, from its result, to the array `rows`. False if it did not get the
 * full score, which fails the trial. */
bool measurement_add(json_object *rows, const struct package *package, size_t model,
                     const struct result *result, struct error *error);

/* The text of a report's `measurement`. */
NEVER_NULL char *measurement_print(json_object *rows);
