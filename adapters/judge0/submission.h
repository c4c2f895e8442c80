/* The life of one submission on Judge0. */
#pragma once

#include "adapters/judge0/parcel.h"

/* Sends the parcel's order and waits for its end. OUTCOME_DONE leaves the report and the output. */
struct call *judge0_submit(struct judge0 *judge0, struct parcel *parcel, outcome_fn *done,
                           void *context);
