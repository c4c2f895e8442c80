/* A grader whose compiler is broken says "Compilation error" to every source. On a grader that
 * stores nothing, that verdict therefore counts only once a good source has compiled after it. */
#pragma once

#include "gateway/pool/attempt.h"

/* Reads the ticket's source, before the grader can change it. `source` stays zeroed if that is too
 * large to keep. */
void compiler_check_read_source(const struct ticket *ticket, struct good_source *source);

/* For a graded ticket. If its source has compiled, the backend takes that over as a good one. */
void compiler_check_learn(struct backend *backend, const struct ticket *ticket,
                          struct good_source *source);

enum compiler_finding {
    COMPILER_WORKS,
    COMPILER_BROKEN,  /* it has refused a source that is known to be good */
    COMPILER_UNKNOWN, /* the grader gave that source no verdict */
    COMPILER_BUSY,
};

/* `why` is NULL for COMPILER_WORKS. */
typedef void compiler_checked_fn(void *context, enum compiler_finding finding, const char *why);

/* For a graded ticket, which it borrows. It uses the attempt's slot and time limit, and makes its
 * files in `folder`. NULL if the verdict is another, or if no source is known to be good. */
struct call *compiler_check_start(struct attempt *attempt, const struct ticket *ticket,
                                  const char *folder, compiler_checked_fn *done, void *context);
