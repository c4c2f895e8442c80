/* What every unit test includes: cmocka, and repeatable random numbers for property tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define assert_contains(text, part) \
    do { \
        const char *text_ = (text); \
        if (!text_ || !strstr(text_, (part))) \
            fail_msg("\"%s\" lacks \"%s\"", text_ ? text_ : "(null)", (part)); \
    } while (0)

/* A number below `bound`. The same seed gives the same numbers on every machine. */
static inline uint32_t random_below(uint64_t *seed, uint32_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % bound;
}
