/* The `details` attachment, byte for byte as the official Runner writes it. */
#pragma once

#include "protocol/problem/outcome.h"
#include "protocol/problem/package.h"
#include "protocol/runner/result.h"

struct compilation {
    const char *status; /* OK, WARNING or ERROR */
    const char *log;
};

/* Replaces `result` with the verdict, score and details. `outcomes` has one for each test of the
 * package. `language` is NULL for `output-only@1`. */
void details_conclude(const struct package *package, const struct language *language,
                      struct compilation compilation, const struct test_outcome *outcomes,
                      struct result *result);
