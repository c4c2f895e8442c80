/* `judging.stop_early`: which tests can change neither the verdict nor the score. */
#pragma once

#include "gateway/evaluate/test_results.h"

/* Skips each test of `tests` that has never been run and that a loss has made needless. The others
 * stay in the list, in their order. `has_result` says which tests' records can be believed. */
void skipping_apply(struct test_results *results, const bool *has_result, size_t *tests,
                    size_t *count);

/* Sorts tests so that the first of every group comes first, then the second of each, and so on.
 * One call then wastes few runs in any group. */
void skipping_sort(const struct package *package, size_t *tests, size_t count);

/* For results whose losses are confirmed. Makes the skipped tests due that no loss accounts for any
 * longer. False if there are none. */
bool skipping_undo(struct test_results *results);
