/* What a job comes to: a verdict, or the reason why there is none. */
#pragma once

#include "protocol/base/json.h"

/* The Server's limits. */
#define RESULT_VERDICT_LENGTH 64
#define RESULT_EXTRA_BYTES 2048

/* Owns its members, which are valid UTF-8. A zeroed result is empty. */
struct result {
    char *failure_reason; /* if set, this is an infrastructure failure and the rest is empty */
    char *verdict;
    double score;
    double max_score;
    char *log;          /* may be NULL */
    char *details;      /* a JSON document; may be NULL */
    json_object *extra; /* may be NULL */
};

/* Replaces whatever the result holds with a failure. */
void result_fail(struct result *result, const char *format, ...) PRINTF_LIKE(2, 3);

/* Whether the Server would take this verdict, score and `extra`. */
bool result_check(const struct result *result, struct error *error);

/* The body of a report, less the lease token. */
NEVER_NULL json_object *result_to_report(const struct result *result);

void result_clear(struct result *result);
