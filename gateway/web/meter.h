/* What this instance measures of itself, in memory: totals since the start, and a timeline of the
 * last quarter of an hour. */
#pragma once

#include "gateway/jobs/job.h"
#include "protocol/problem/outcome.h"

/* A grader may give any text, so only these are counted apart. The first are the test reasons. */
enum verdict_kind {
    VERDICT_PARTIAL = REASON_POLICY_VIOLATION + 1,
    VERDICT_OTHER,
    VERDICT_KIND_COUNT,
};

#define METER_BOUND_COUNT 13
extern const int64_t meter_bounds_ms[METER_BOUND_COUNT];

struct totals {
    int64_t started_at;      /* wall time */
    int64_t last_failure_at; /* the same; 0 if no job has failed */
    int64_t verdicts[VERDICT_KIND_COUNT];
    int64_t verdicts_within[METER_BOUND_COUNT]; /* from claim to delivery */
    int64_t verdict_ms;                         /* the sum of those times */
    int64_t longest_stall_ms;
};

NEVER_NULL const char *verdict_kind_name(enum verdict_kind kind);

/* `jobs` is first read once the loop runs. */
NEVER_NULL struct meter *meter_new(const struct jobs *jobs);
void meter_free(struct meter *meter);

void meter_note_move(struct meter *meter, const struct job *job);

NEVER_NULL const struct totals *meter_totals(const struct meter *meter);

/* The longest stall of the last minute. */
int64_t meter_recent_stall_ms(const struct meter *meter);

/* {stepMs, points: [...]}, oldest first. The step under way is left out. */
NEVER_NULL json_object *meter_timeline(const struct meter *meter);
