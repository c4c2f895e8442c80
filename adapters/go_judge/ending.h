/* How a command ended. The judge's status alone does not say: one stands for both time limits, and
 * an overflow shows in it only after a clean exit, where that of the discarded stream does too. */
#pragma once

#include "adapters/go_judge/cmd.h"

struct ending {
    struct run_result result;
    bool file_too_large; /* the one named in cmd_keep(), which is then not stored */
};

/* Reads one element of the answer to POST /run. Sets the error unless it is OUTCOME_DONE. */
enum outcome ending_read(json_object *reported, const struct cmd_limits *limits,
                         struct ending *ending, struct error *error);
