/* Whether this machine can work on a job at all: it needs descriptors, and folders to write in. */
#pragma once

#include "protocol/base/clock.h"
#include "protocol/base/error.h"

#define WORKSPACE_CHECK_MS SECOND_MS

/* Only the folders are filled in at first. */
struct workspace {
    const char *work_folder;
    const char *cache_folder;
    int64_t next_check_at;
    struct error fault;
};

/* NULL if there is none. An answer is reused for WORKSPACE_CHECK_MS, and a change is logged. */
const char *workspace_fault(struct workspace *workspace);
