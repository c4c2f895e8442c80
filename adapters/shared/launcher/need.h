/* The launcher has one way to fail: it says why and sends no report, which is never a verdict. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Says "cannot <action>", with the meaning of errno unless that is 0. */
_Noreturn void give_up(const char *action);

/* Redirects that sentence, which otherwise goes to standard error. */
void give_up_to(int fd);

static inline void need(bool done, const char *action)
{
    if (!done)
        give_up(action);
}

/* Zeroed, with one spare item at the end. Nothing is freed: the launcher lives for one request. */
void *need_array(size_t count, size_t size);
