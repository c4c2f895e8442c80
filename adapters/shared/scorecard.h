/* What a grader said of a submission, turned into the result that the Client draws. */
#pragma once

#include "protocol/problem/outcome.h"
#include "protocol/runner/result.h"

#define SCORECARD_MAX_ROWS 10000

struct scorecard_row {
    int64_t number;   /* of the test, from 1 */
    const char *name; /* shown in place of the number; may be NULL */
    int64_t group;
    enum test_reason reason;
    bool skipped;         /* it was not run, and `reason` is ignored */
    int64_t time_ms;      /* negative if the judge does not say */
    int64_t memory_bytes; /* 0 if the judge does not say */
    double score;
    double max_score; /* 0 leaves both out */
    const char *note; /* a participant reads it; NULL for the usual one of the reason */
};

struct scorecard {
    /* Of the whole. Without one, a score below the maximum is "Partial". */
    enum test_reason reason;
    double score;
    double max_score;
    int64_t time_ms; /* the longest, for a judge that hides its tests; negative if unknown */
    struct run_limits limits; /* each is 0 if the judge does not say */
    const char *compiler_log; /* any bytes but NUL; may be NULL */

    const struct scorecard_row *rows; /* with none, one row stands for the whole */
    size_t row_count;
};

/* Replaces `result`. False, leaving it empty, if the figures make no sense. */
bool scorecard_conclude(const struct scorecard *card, struct result *result, struct error *error);
