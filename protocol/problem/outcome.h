/* Whether one test passed, and if not, why. */
#pragma once

#include "protocol/problem/compare.h"
#include "protocol/problem/run.h"

enum test_reason {
    REASON_NONE, /* it passed */
    REASON_WRONG_ANSWER,
    REASON_TIME_LIMIT,
    REASON_MEMORY_LIMIT,
    REASON_OUTPUT_LIMIT,
    REASON_RUNTIME_ERROR,
    REASON_COMPILATION_ERROR,
    REASON_POLICY_VIOLATION,
};

struct test_outcome {
    enum test_reason reason;
    int percentage; /* of the test's worth */
    int64_t time_ms;
    int64_t memory_bytes;  /* 0 if it was not measured */
    char note[NOTE_BYTES]; /* may hold NULs */
    size_t note_length;
};

struct test_outcome outcome_of_run(const struct run_result *run, const struct run_limits *limits,
                                   const struct comparison *comparison);

/* A failed test with the usual note of its reason, and nothing measured. */
struct test_outcome outcome_of_failure(enum test_reason reason);

/* As `details` spells it. NULL for a pass. */
const char *test_reason_name(enum test_reason reason);
const char *test_reason_verdict(enum test_reason reason);
