/* What Judge0 says about a submission. */
#pragma once

#include <json-c/json.h>

#include "protocol/base/worker.h"

#define JUDGE0_REPORT_FIELDS \
    "status_id,exit_code,exit_signal,time,wall_time,memory,stdout,stderr,compile_output,message"

/* The submission in an answer, which may be a batch of one. NULL if Judge0 does not know it. */
json_object *judge0_submission_in(json_object *answer);

/* A chore on a held parcel. It reads those fields from `answer_path`, fills in the report and
 * creates `stdout_path`. It fails unless the status is one that a program can cause. */
extern const struct work_type judge0_answer_read;
