/* A whole job for a grader that takes packages and stores nothing: a tiny problem, and a right
 * solution if the gateway has one in the language. */
#pragma once

#include "gateway/pool/backend.h"

bool sample_job_suits(const struct backend *backend);

/* False if the source is only a blank, so that any verdict has to do. */
bool sample_job_has_solution(const struct backend *backend, const char *language);

/* Ends with OUTCOME_FAILED also if the solution is misjudged. `language` is AlgoJudge's id. */
struct call *sample_job_run(const struct backend *backend, const char *language, outcome_fn *done,
                            void *context);
