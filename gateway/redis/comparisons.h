/* How the shadows' results compare with those that were reported. */
#pragma once

#include "gateway/redis/redis.h"
#include "protocol/runner/result.h"

enum comparison_kind {
    COMPARISON_SKIPPED,
    COMPARISON_SAME,
    COMPARISON_DIFFERENT,
};

struct difference {
    const char *submission_id;
    const char *backend;
    const struct result *result;
    const char *shadow;
    const struct result *shadow_result;
};

/* `difference` is read only for COMPARISON_DIFFERENT. While Redis is away, nothing is recorded. */
void comparisons_add(struct redis *redis, enum comparison_kind kind,
                     const struct difference *difference);
