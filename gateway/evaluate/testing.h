/* An attempt on an executor: run every test, compare each output as it comes, and score. */
#pragma once

#include "gateway/evaluate/plan.h"
#include "gateway/pool/attempt.h"

/* Fills in `result` and `facts` if the attempt ends in OUTCOME_DONE. */
struct call *testing_start(const struct plan *plan, struct attempt *attempt, struct result *result,
                           json_object *facts);
