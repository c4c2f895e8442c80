/* Figures over time, for the pool and for each backend. Every gateway adds its share to the step
 * under way, so they cover all replicas. docs/reference/redis.md lists the keys and the fields. */
#pragma once

#include "gateway/redis/redis.h"
#include "gateway/redis/views.h"
#include "protocol/problem/outcome.h"

/* A grader may give any text, so only these are counted apart. The first are the test reasons. */
enum verdict_kind {
    VERDICT_PARTIAL = REASON_POLICY_VIOLATION + 1,
    VERDICT_OTHER,
    VERDICT_KIND_COUNT,
};

NEVER_NULL const char *verdict_kind_name(enum verdict_kind kind);
enum verdict_kind verdict_kind_of(const char *verdict);

enum figure {
    FIGURE_DELIVERED,
    FIGURE_FAILED,
    FIGURE_FAILED_ATTEMPTS,
    FIGURE_OVERRULED,

    /* Where the time of the delivered jobs went. */
    FIGURE_WAIT_MS,
    FIGURE_COMPILE_MS,
    FIGURE_RUN_MS,
    FIGURE_GRADE_MS,
    FIGURE_DELIVER_MS,

    /* The time that was watched, the part of it in which the pool was full, and slots times it. */
    FIGURE_SPAN_MS,
    FIGURE_FULL_MS,
    FIGURE_BUSY_MS,
    FIGURE_USABLE_MS,
    FIGURE_COUNT,
};

/* Those five for people, each with its field in a view. The list ends with NULLs. */
extern const struct time_use {
    const char *field;
    const char *name;
} time_uses[];

enum duration {
    DURATION_WAIT,
    DURATION_JUDGE,
    DURATION_TOTAL,
    DURATION_COUNT,
};

/* Durations are counted in bins, since a median cannot be added to another. Bin n is around
 * 2^(n/4) ms, so the last is around 3 days. */
#define FIGURES_BINS 113

/* Zeroed ones are empty. */
struct figures {
    int64_t sums[FIGURE_COUNT];
    int64_t verdicts[VERDICT_KIND_COUNT];
    int64_t longest_ms;
    uint32_t bins[DURATION_COUNT][FIGURES_BINS];
};

void figures_count_duration(struct figures *figures, enum duration duration, int64_t ms);

/* Within a tenth of the true one. 0 if none was counted. */
int64_t figures_percentile(const struct figures *figures, enum duration duration, int percent);

/* A share is written in one script: begin it, add the pool's figures and those of any backends, and
 * send it. One that Redis does not get is lost, since a repeat could count it twice. */
struct script figures_begin_share(const struct redis *redis);
void figures_add_to_share(struct script *share, const char *backend, const struct figures *figures);

/* VIEW_FIGURES, for view_read(). */
struct call *figures_read(struct link *link, const char *namespace, const struct view *view,
                          view_done_fn *done, void *context);
