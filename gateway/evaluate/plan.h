/* What can be worked out of a job before any backend sees it, off the loop: the package as this job
 * sees it, the checks on the source, and each program under the name that compilers expect. */
#pragma once

#include "gateway/evaluate/file_stamp.h"
#include "gateway/pool/pool.h"
#include "protocol/problem/package.h"

struct planned_program {
    const struct language *language;
    char *source_path;
    struct file_stamp stamp;
    char *origin; /* of a checker or an interactor: its path in the package */
};

struct plan {
    const struct config *config; /* held, since a language may be described there */
    struct package *package;
    char *folder;
    struct planned_program solution;
    struct planned_program checker; /* or the interactor */
    char *empty_path;               /* a checker's standard input */

    /* Set if nothing has to run: a refused source, or an output-only problem. */
    struct result result;
};

/* After OUTCOME_DONE the plan may be moved out. OUTCOME_UNFIT means that no executor can ever judge
 * the job, and OUTCOME_FAILED trouble on this machine, such as a full disk. */
typedef void plan_done_fn(void *context, struct plan *plan, enum outcome outcome, const char *why);

struct call *plan_make(struct loop *loop, const struct config *config,
                       const struct submission *submission, const char *folder, plan_done_fn *done,
                       void *context);

void plan_clear(struct plan *plan);
