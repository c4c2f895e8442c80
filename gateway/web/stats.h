/* What the metrics need besides the gateway's state: totals since the start, and the loop's stalls.
 */
#pragma once

#include "gateway/jobs/job.h"
#include "gateway/redis/figures.h"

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

NEVER_NULL struct stats *stats_new(struct loop *loop);
void stats_free(struct stats *stats);

void stats_note_move(struct stats *stats, const struct job *job);

NEVER_NULL const struct totals *stats_totals(const struct stats *stats);

/* The longest stall of the last minute. */
int64_t stats_recent_stall_ms(const struct stats *stats);
