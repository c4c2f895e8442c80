/* One submission to Judge0: what is ordered, and what is reported.
 *
 * Worker threads write the request and read the answer, and cannot be interrupted. So a parcel owns
 * all that it needs, and lasts until its last holder lets go. */
#pragma once

#include "adapters/judge0/judge0.h"
#include "protocol/base/error.h"

enum judge0_status {
    JUDGE0_QUEUED = 1,
    JUDGE0_PROCESSING = 2,
    JUDGE0_EXITED_WITH_ZERO = 3,
    JUDGE0_TIME_LIMIT = 5,
    JUDGE0_NOT_COMPILED = 6,
    JUDGE0_FIRST_DEATH = 7, /* from here to the last: a signal, or an exit code */
    JUDGE0_LAST_DEATH = 12,
    JUDGE0_INTERNAL_ERROR = 13,
};

struct order {
    int64_t language_id;
    struct allowance allowance;
    char *stdin_path; /* may be NULL */

    /* For one of Judge0's own languages. */
    char *source_path;
    char *compiler_options; /* may be NULL */

    /* Or else two scripts, and the files that they find beside them. */
    char *compile_script, *run_script;
    struct string_list file_names, file_paths;
};

struct report {
    int64_t status;
    char *compile_output, *message, *stderr_start; /* valid UTF-8 */
    int64_t stdout_bytes, stderr_bytes;

    /* Unless the status is JUDGE0_NOT_COMPILED. */
    int exit_code, signal;
    int64_t time_ms, wall_ms, memory_kib;
};

struct parcel {
    size_t holders;
    char *folder;
    char *request_path, *answer_path, *stdout_path; /* in the folder */
    struct order order;
    struct report report;

    /* Of the last chore. */
    bool ok;
    struct error error;
};

/* Makes its folder in `parent`. NULL on failure. */
struct parcel *parcel_new(const char *parent, struct error *error);

NEVER_NULL struct parcel *parcel_hold(struct parcel *parcel);

/* Takes a pointer to void so that it can end a chore. NULL is allowed. */
void parcel_release(void *held);
