/* One submission to Judge0: what is asked for, and what is reported.
 *
 * Worker threads write the request and read the answer, and cannot be interrupted. So a submission
 * owns all that it needs, and lasts until its last holder lets go. */
#pragma once

#include <json-c/json.h>

#include "adapters/judge0/judge0.h"
#include "protocol/base/error.h"
#include "protocol/base/worker.h"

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

struct judge0_request {
    int64_t language_id;
    struct judge0_limits limits;
    char *stdin_path; /* may be NULL */

    /* For one of Judge0's own languages. */
    char *source_path;
    char *compiler_options; /* may be NULL */

    /* Or else two scripts, and the files that they find beside them. */
    char *compile_script, *run_script;
    struct string_list file_names, file_paths;
};

struct judge0_report {
    int64_t status;
    char *compile_output, *message, *stderr_start; /* valid UTF-8 */
    int64_t stdout_bytes, stderr_bytes;

    /* Unless the status is JUDGE0_NOT_COMPILED. */
    int exit_code, signal;
    int64_t time_ms, wall_ms, memory_kib;
};

struct judge0_submission {
    size_t holders;
    char *folder;
    char *request_path, *answer_path, *stdout_path; /* in the folder */
    struct judge0_request request;
    struct judge0_report report;

    /* Of the latest work on a thread. */
    bool ok;
    struct error error;
};

/* Makes its folder in `parent`. NULL on failure. */
struct judge0_submission *judge0_submission_new(const char *parent, struct error *error);

NEVER_NULL struct judge0_submission *judge0_submission_hold(struct judge0_submission *submission);

/* Takes a pointer to void so that it can be a work's `release`. NULL is allowed. */
void judge0_submission_release(void *held);

/* The body of POST /submissions. */

/* Work for a thread, on a held submission. It writes the request to `request_path`. */
extern const struct work_type judge0_request_write;

/* What Judge0 says about a submission. */

#define JUDGE0_REPORT_FIELDS \
    "status_id,exit_code,exit_signal,time,wall_time,memory,stdout,stderr,compile_output,message"

/* The submission in an answer, which may be a batch of one. NULL if Judge0 does not know it. */
json_object *judge0_submission_in(json_object *answer);

/* Work for a thread, on a held submission. It reads those fields from `answer_path`, fills in the
 * report and creates `stdout_path`. It fails unless the status is one that a program can cause. */
extern const struct work_type judge0_answer_read;
