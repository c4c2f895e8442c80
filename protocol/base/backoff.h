/* Pauses between tries: they double up to a ceiling, with jitter so that callers spread out. */
#pragma once

#include <stdint.h>

struct backoff {
    int64_t first_ms;
    int64_t ceiling_ms;
    int64_t current_ms; /* 0 before the first pause */
};

/* For what should be noticed within five seconds of its return. */
#define BACKOFF_QUICK ((struct backoff){.first_ms = 200, .ceiling_ms = 4000})

/* The next pause. `at_least_ms`, such as a Retry-After, can only lengthen it. */
int64_t backoff_next(struct backoff *backoff, int64_t at_least_ms);
void backoff_reset(struct backoff *backoff);
