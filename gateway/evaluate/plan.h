/* What can be worked out of a job before any backend sees it, off the loop: the package as this job
 * sees it, the checks on the source, and each program under the name that compilers expect. */
#pragma once

#include "gateway/pool/pool.h"
#include "protocol/problem/package.h"

struct planned_program {
    const struct language *language;
    char *source_path;
    char *origin; /* of a checker or an interactor: its path in the package */
};

struct plan {
    struct package *package;
    char *folder;
    struct planned_program solution;
    struct planned_program checker; /* or the interactor */
    char *empty_path;               /* a checker's standard input */

    /* Set if nothing has to run: a refused source, or an output-only problem. */
    struct result result;
};

/* Without a `failure`, the plan may be moved out. */
typedef void plan_done_fn(void *context, struct plan *plan, const char *failure);

struct call *plan_make(struct loop *loop, const struct config *config,
                       const struct submission *submission, const char *folder, plan_done_fn *done,
                       void *context);

void plan_clear(struct plan *plan);
