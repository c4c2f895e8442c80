/* The Judge0 adapter. A submission to Judge0 is one compilation and one run, and keeps nothing. So
 * an execution is a submission that builds the program and prints it, and then one for each run.
 *
 *   judge0.c      learns the judge's maxima and languages; languages.c picks among those
 *   execute.c     takes an execution through its submissions
 *   toolchain.c   says what each of them is to do
 *   limits.c      fits limits under the maxima, and says what a run's end then means
 *   submission.c  writes one and reads its result; send.c posts it, waits for it and deletes it */
#pragma once

#include <json-c/json.h>

#include "adapters/shared/endpoint.h"

/* Judge0 stores all that it is sent, so no key could be kept from whoever reads its database. */
#define JUDGE0_KEEPS_TESTS \
    "Judge0 keeps every test in its database for good; set ENABLE_SUBMISSION_DELETE=true and an " \
    "AUTHZ_TOKEN there, and give that as `auth_user`"

struct judge0_options {
    char *url;
    char *auth_token, *auth_token_header;
    char *auth_user, *auth_user_header;
    char *ca_file;
    char *proxy;
    int64_t poll_interval_ms;
    int64_t max_wait_ms;
};

/* What a submission may use, in Judge0's own steps. */
struct judge0_limits {
    int64_t cpu_ms;
    int64_t extra_ms; /* a run is not stopped before this either */
    int64_t wall_ms;
    int64_t stack_kib;
    int64_t memory_kib;
    int64_t file_kib; /* for each file, and standard output is one */
    int64_t processes;
};

/* What a probe found. */
struct judge0_capabilities {
    json_object *languages; /* the answer to GET /languages; NULL before the first probe */
    struct judge0_limits most;
    int64_t unpacked_kib; /* the largest file that a ZIP may hold */
    int64_t scripts_id;   /* of the language that runs our own scripts; 0 if it cannot be used */
    bool has_batches;
    bool deletes;
};

struct judge0 {
    struct judge judge;
    const struct judge_setup *setup;
    const struct judge0_options *options;
    struct endpoint endpoint;
    struct judge0_capabilities capabilities;
    struct string_list leftovers; /* tokens of submissions that were given up, to delete later */
};

struct call *judge0_execute(struct judge *judge, struct execution *execution, outcome_fn *done,
                            void *context);
