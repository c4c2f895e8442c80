/* The `details` attachment, byte for byte as the official Runner writes it. */
#pragma once

#include "protocol/problem/outcome.h"
#include "protocol/problem/package.h"

struct compilation {
    const char *status; /* OK, WARNING or ERROR */
    const char *log;
};

/* `outcomes` has one for each test of the package. The caller frees the text. */
NEVER_NULL char *details_print(const struct package *package, const struct language *language,
                               struct compilation compilation, const struct test_outcome *outcomes);
