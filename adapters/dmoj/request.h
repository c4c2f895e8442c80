/* What a judge is sent to start a submission. */
#pragma once

#include "adapters/dmoj/dmoj.h"
#include "protocol/problem/run.h"

#define REQUEST_MAX_SOURCE_BYTES (4 * MIB)

/* Less is a mistake of units, and 0 KiB would mean no limit. */
#define REQUEST_MIN_MEMORY_BYTES MIB

struct request {
    json_object *packet; /* without an id */
    struct run_limits limits;
    bool source_was_altered; /* it had bytes that a JSON string cannot carry */
};

/* OUTCOME_DONE, or why there is no request. */
enum outcome request_make(struct request *request, const struct ticket *ticket,
                          const char *executor, const struct dmoj_options *options,
                          struct error *error);

/* A judge names files after the problem, and with some ids a correct program does not compile. */
bool problem_id_is_usable(const char *id);
#define PROBLEM_ID_RULE "letters, digits, underscores and inner dashes"
