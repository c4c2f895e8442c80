/* A testing report, in XML or BSON. It holds the secret tests, their answers and what the checker
 * said of them, so it is read by a list of what may be taken: numbers, statuses and the compiler's
 * output. No error quotes it. */
#pragma once

#include "adapters/ejudge/runs.h"
#include "adapters/shared/scorecard.h"
#include "protocol/base/buffer.h"
#include "protocol/problem/language.h"

/* A test takes up to 5 × 64 KiB, and six times as much if every byte needs an escape. XML is read
 * as it comes, and BSON is held whole. */
#define REPORT_BYTES (1 * GIB)

struct ejudge_report {
    char uuid[37];         /* of the run; empty if it does not say */
    int64_t max_score;     /* 0 if the contest gives no points */
    int64_t time_limit_ms; /* 0 if it does not say */
    struct buffer compiler_output;
    struct scorecard_row *rows; /* the tests that participants may see */
    size_t row_count;
    size_t test_count;             /* with the hidden ones */
    int64_t stated_count;          /* how many tests it says were run; 0 if it does not say */
    enum test_reason first_reason; /* of the first test that failed, even a hidden one */
};

NEVER_NULL struct report_parser *report_parser_new(void);
void report_parser_free(struct report_parser *parser); /* NULL is allowed */

/* A sink_fn. Its time is in proportion to the piece. */
bool report_parser_feed(void *context, const char *bytes, size_t length, struct error *error);

/* The report, which lasts as long as the parser. NULL if it is not whole, or is a refusal. */
const struct ejudge_report *report_parser_finish(struct report_parser *parser, struct error *error);

/* From a run that has ended, and its report, to a result. */

/* Whether the run's status is a verdict at all. */
bool grade_check(const struct ejudge_run *run, struct error *error);

/* Replaces `result`. The status and the score are the run's, since a judge can change those by
 * hand and leave the report as it was. */
bool grade_run(const struct ejudge_run *run, const struct ejudge_report *report,
               struct result *result, struct error *error);
