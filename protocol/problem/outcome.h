/* Whether one test passed, and if not, why. */
#pragma once

#include "protocol/problem/checker.h"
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
    const char *comment; /* borrowed; if it is set, it is the note */
    bool is_skipped;     /* it was not run, so it has no reason; an earlier test has one */
};

struct test_outcome outcome_of_run(const struct run_result *run, const struct run_limits *limits,
                                   const struct comparison *comparison);

/* These two borrow the judgement's comment. */
struct test_outcome outcome_of_checked_run(const struct run_result *run,
                                           const struct run_limits *limits,
                                           const struct judgement *judgement);
struct test_outcome outcome_of_interaction(const struct run_result *run,
                                           const struct run_limits *limits,
                                           const struct judgement *judgement);

/* Of an answer that no run produced. */
struct test_outcome outcome_of_comparison(const struct comparison *comparison);

/* Whether the run died of SIGABRT, which a judge that has a shell in between gives as exit code. */
bool outcome_is_abort(const struct run_result *run);

/* Whether it died of a signal that comes from outside a program, in either form. */
bool outcome_is_kill(const struct run_result *run);

/* A failed test with the usual note of its reason, and nothing measured. */
struct test_outcome outcome_of_failure(enum test_reason reason);

struct test_outcome outcome_of_skipping(void);

/* As `details` spells it. NULL for a pass. */
const char *test_reason_name(enum test_reason reason);
const char *test_reason_verdict(enum test_reason reason);
const char *test_reason_note(enum test_reason reason);
