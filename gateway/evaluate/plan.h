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
    const struct package *package;
    struct shared_package *shared; /* that holds it */
    char *folder;
    struct planned_program solution;
    struct planned_program checker; /* or the interactor */
    char *empty_path;               /* a checker's standard input */

    bool is_for_author; /* the caller's to set; see struct evaluation_request */

    /* Why no executor can ever judge the job, or NULL. If it is set, or if the plan is not for
     * executors, the rest may lack everything, and only the language and the policy are checked. */
    char *unfit;
    struct made_up_language *made_up; /* for a language that only a grader may know */

    /* Set if nothing has to run: a refused source, or an output-only problem. */
    struct result result;
};

/* After OUTCOME_DONE the plan may be moved out. OUTCOME_FAILED means trouble on this machine, such
 * as a full disk. */
typedef void plan_done_fn(void *context, struct plan *plan, enum outcome outcome, const char *why);

struct call *plan_make(struct loop *loop, const struct config *config,
                       const struct submission *submission, const char *folder, bool for_executors,
                       plan_done_fn *done, void *context);

/* For a job whose package is not read: whether its config leaves out its language. That has then
 * decided `result`. */
bool plan_refuse_language(const char *language, json_object *config, struct result *result);

void plan_clear(struct plan *plan);
