/* The statuses of runs and of tests. */
#pragma once

#include "protocol/problem/outcome.h"

enum status_kind {
    STATUS_VERDICT,
    STATUS_PARTIAL, /* some tests failed, and only the report says how */
    STATUS_SKIPPED, /* of a test */
    STATUS_WAITING,
    STATUS_NO_VERDICT,
};

struct ejudge_status {
    int code;
    const char *letters; /* NULL if filters and reports have none for it */
    enum status_kind kind;
    enum test_reason reason; /* of a verdict */
    const char *note;        /* what `reason` does not say; may be NULL */
};

extern const struct ejudge_status ejudge_statuses[];
extern const size_t ejudge_status_count;

/* NULL if it is unknown. */
const struct ejudge_status *ejudge_status_by_code(int64_t code);
const struct ejudge_status *ejudge_status_by_letters(const char *letters);
