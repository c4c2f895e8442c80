/* The go-judge adapter. go-judge runs commands under limits and stores files; it knows no
 * languages.
 *
 *   go_judge.c     learns how the judge measures, and which compilers it has
 *   execute.c      takes an execution through its builds and runs, one request each
 *   step.c         writes such a request and reads its results, with cmd.c for each command
 *   file_set.c     moves an execution's files to and from the judge
 *   kept_inputs.c  knows the inputs that stay there for later jobs
 *   cleanup.c      names those files, and removes any that were left behind */
#pragma once

#include "adapters/shared/endpoint.h"
#include "protocol/base/json.h"

struct go_judge_options {
    char *url;
    char *token;
    char *ca_file;
    char *proxy;
    int64_t kept_input_bytes;
};

struct go_judge {
    struct judge judge;
    const struct judge_setup *setup;
    const struct go_judge_options *options;
    struct endpoint endpoint;
    struct go_judge_cleanup *cleanup;
    struct go_judge_inputs *inputs;

    /* As of the last probe. */
    json_object *compilers; /* for each official id that works, its tool's version; NULL at first */
    int64_t clock_lead_ms;  /* of the judge's clock over ours */
};

struct call *go_judge_execute(struct judge *judge, struct execution *execution, outcome_fn *done,
                              void *context);
