/* Takes one submission through its life on Judge0. */
#pragma once

#include "adapters/judge0/submission.h"

/* Sends the submission's request and waits for its end. OUTCOME_DONE leaves the report and the
 * output. */
struct call *judge0_submit(struct judge0 *judge0, struct judge0_submission *submission,
                           outcome_fn *done, void *context);
