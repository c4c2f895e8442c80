/* A submission's way through graders, such that a judge that stores submissions gets it once:
 *
 *   new ── turn, prepare, keep the intent, submit ──> pending ── poll ──> graded
 *    ^                     │ no clear answer             ^
 *    └──── not there ── in doubt ───── found ────────────┘
 *
 * While it is in doubt or pending, it is bound to the backend that may have it. */
#pragma once

#include "gateway/pool/pool.h"

typedef void ticket_kept_fn(void *context);

/* Where a ticket outlives the process. A zeroed store keeps nothing. */
struct ticket_store {
    const char *kept; /* what `keep` was last given for this job; may be NULL */

    /* Copies the record, which is JSON, or NULL once no judge can have the submission. With a
     * `done`, it returns a call that ends when the record is safe; otherwise NULL. */
    struct call *(*keep)(void *store_context, const char *record, ticket_kept_fn *done,
                         void *context);
    void *context;
};

/* Borrows its arguments, but for `store->kept`. It narrows the task's needs while the ticket is
 * bound. */
NEVER_NULL struct grading *grading_new(const struct pool *pool, const struct submission *submission,
                                       const char *folder, const struct ticket_store *store,
                                       struct task *task);
void grading_free(struct grading *grading);

/* Between attempts. What it points to is borrowed. */
void grading_set_package(struct grading *grading, struct ticket_package read);

/* One attempt. It fills in `result` if it ends in OUTCOME_DONE. */
struct call *grader_attempt_start(struct grading *grading, struct attempt *attempt,
                                  struct result *result);

/* Between attempts: follows a backend that a reload has renamed. If none is left for its site, the
 * submission will be sent anew. False if nothing has changed. */
bool grading_rebind(struct grading *grading, const struct pool *pool);

/* Adds the judge's own record of the submission, if there is one. */
void grading_add_facts(const struct grading *grading, json_object *facts);
