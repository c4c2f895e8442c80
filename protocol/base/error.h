/* The sentence that goes with a failure. It is written for an operator, and is always UTF-8. */
#pragma once

#include <stdbool.h>

#include "protocol/base/memory.h"

struct error {
    char text[1024];
    int cause; /* the errno, if a call to the system failed; 0 if the input is at fault */
};

void error_vset(struct error *error, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* These three are false as expressions, so that a function can `return error_set(...)`. They are
 * macros so that compilers and analysers know it too. */
#define error_set(error, ...) error_false((error_write(error, __VA_ARGS__), 0))
/* Appends ": " and the meaning of errno. */
#define error_errno(error, ...) error_false((error_write_errno(error, __VA_ARGS__), 0))
/* Puts the caller's context and ": " before the sentence. */
#define error_prefix(error, ...) error_false((error_write_prefix(error, __VA_ARGS__), 0))

void error_write(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_write_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_write_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool error_false(int written)
{
    (void)written;
    return false;
}
