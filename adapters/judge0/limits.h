/* A run gets its own limits where Judge0 allows them, and otherwise Judge0's maxima. A run that
 * stays under a lower maximum would have ended the same way without it. One that is stopped by it
 * has no verdict, unless no right program could be. Where a function here is false, the backend is
 * unfit for the job. */
#pragma once

#include "adapters/judge0/submission.h"

#define JUDGE0_PROCESSES (RUN_PROCESSES + 1) /* with the shell that Judge0 starts */

struct judge0_limits judge0_limits_for(const struct judge0_capabilities *capabilities,
                                       const struct program *program,
                                       const struct run_limits *limits);

/* Whether a right program could pass at all. */
bool judge0_check_run(const struct judge0_capabilities *capabilities, const struct run *run,
                      struct error *error);

/* Fills in the run's result from the report of a submission that ran. */
bool judge0_judge_run(const struct judge0_submission *submission, const struct program *program,
                      struct run *run, struct error *error);
