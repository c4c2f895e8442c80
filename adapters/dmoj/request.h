/* What a judge is sent to start a submission, and AlgoJudge's languages as DMOJ's executors. */
#pragma once

#include <stddef.h>

#include "adapters/dmoj/dmoj.h"
#include "protocol/problem/run.h"

struct dmoj_language {
    const char *id;
    const char *executor;
};

extern const struct dmoj_language dmoj_languages[];
extern const size_t dmoj_language_count;

/* Anything but one of AlgoJudge's ids is taken to be an executor's key already. */
const char *dmoj_executor_for(const char *language);

/* Less is a mistake of units, and 0 KiB would mean no limit. */
#define REQUEST_MIN_MEMORY_BYTES MIB

struct dmoj_request {
    json_object *packet; /* without an id */
    struct run_limits limits;
    bool source_was_altered; /* it had bytes that a JSON string cannot carry */
};

/* What a judge is to run, as it spells each. */
struct dmoj_target {
    const char *problem;
    const char *executor;
    const char *program_executor; /* of a package's checker or interactor; else NULL */
};

/* OUTCOME_DONE, or why there is no request. */
enum outcome request_make(struct dmoj_request *request, const struct ticket *ticket,
                          const struct dmoj_target *target, const struct dmoj_options *options,
                          struct error *error);

/* A judge names files after the problem, and with some ids a correct program does not compile. */
bool problem_id_is_usable(const char *id);
#define PROBLEM_ID_RULE "letters, digits, underscores and inner dashes"
