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

#define STATS_BOUND_COUNT 13
extern const int64_t stats_bounds_ms[STATS_BOUND_COUNT];

struct totals {
    int64_t started_at;      /* wall time */
    int64_t last_failure_at; /* the same; 0 if no job has failed */
    int64_t verdicts[VERDICT_KIND_COUNT];
    int64_t verdicts_within[STATS_BOUND_COUNT]; /* from claim to delivery */
    int64_t verdict_ms;                         /* the sum of those times */
    int64_t longest_stall_ms;
};

NEVER_NULL const char *verdict_kind_name(enum verdict_kind kind);

/* `jobs` is first read once the loop runs. */
NEVER_NULL struct stats *stats_new(const struct jobs *jobs);
void stats_free(struct stats *stats);

void stats_note_move(struct stats *stats, const struct job *job);

NEVER_NULL const struct totals *stats_totals(const struct stats *stats);

/* The longest stall of the last minute. */
int64_t stats_recent_stall_ms(const struct stats *stats);

/* {stepMs, points: [...]}, oldest first. The step under way is left out. */
NEVER_NULL json_object *stats_timeline(const struct stats *stats);
