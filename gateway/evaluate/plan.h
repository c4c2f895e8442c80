/* What an executor needs for a job, worked out off the loop: the package as this job sees it, the
 * language, and the source under the name that compilers expect. */
#pragma once

#include "adapters/adapter.h"
#include "protocol/problem/package.h"

struct plan {
    struct package *package;
    const struct language *language;
    char *folder;
    char *source_path;
    int64_t source_bytes;
};

/* Without a `failure`, the plan may be moved out. */
typedef void plan_done_fn(void *context, struct plan *plan, const char *failure);

struct call *plan_make(struct loop *loop, const struct submission *submission, const char *folder,
                       plan_done_fn *done, void *context);

void plan_clear(struct plan *plan);
