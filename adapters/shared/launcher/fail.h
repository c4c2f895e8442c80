/* The launcher has one way to fail: it says why and sends no report, which is never a verdict. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Says "cannot <action>", with the meaning of errno unless that is 0. */
_Noreturn void fail(const char *action);

/* Redirects that sentence, which otherwise goes to standard error. */
void fail_to(int fd);

static inline void require(bool done, const char *action)
{
    if (!done)
        fail(action);
}

/* Zeroed, with one spare item at the end. Nothing is freed: the launcher lives for one request. */
void *allocate_array(size_t count, size_t size);
