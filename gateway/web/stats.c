/* A stall of the loop shows as the lateness of a timer. It is quick only while jobs move, so an
 * idle gateway wakes once a second for it. */
#include "gateway/web/stats.h"

#define QUICK_TICK_MS 20
#define IDLE_TICK_MS SECOND_MS
#define QUICK_FOR_MS (5 * SECOND_MS)
#define STEP_MS (5 * SECOND_MS)
#define STEPS (MINUTE_MS / STEP_MS + 1)

const int64_t stats_bounds_ms[STATS_BOUND_COUNT] = {
    100, 250, 500, 1000, 2500, 5000, 10000, 20000, 30000, 60000, 120000, 300000, 900000};

struct stats {
    struct totals totals;
    struct timer *tick;

    /* On the steady clock. */
    int64_t tick_due_ms;
    int64_t quick_until_ms;

    int64_t step; /* the number of the one under way */
    int64_t longest_stall_ms[STEPS];
};

static void plan_tick(struct stats *stats, int64_t now)
{
    int64_t delay_ms =
        now < stats->quick_until_ms ? QUICK_TICK_MS : IDLE_TICK_MS - now % IDLE_TICK_MS;

    stats->tick_due_ms = now + delay_ms;
    timer_set(stats->tick, delay_ms);
}

static void on_tick(void *context)
{
    struct stats *stats = context;
    int64_t now = clock_steady_ms();
    int64_t stall_ms = now - stats->tick_due_ms;

    while (stats->step < now / STEP_MS)
        stats->longest_stall_ms[++stats->step % STEPS] = 0;

    int64_t *longest_ms = &stats->longest_stall_ms[stats->step % STEPS];
    *longest_ms = MAX(*longest_ms, stall_ms);
    stats->totals.longest_stall_ms = MAX(stats->totals.longest_stall_ms, stall_ms);
    plan_tick(stats, now);
}

static void count_verdict(struct totals *totals, const struct job *job)
{
    /* By the wall clock, which may step, since the claim may date from before a restart. */
    int64_t elapsed_ms = clock_wall_ms() - job->history.began;
    int64_t ms = MAX(elapsed_ms, 0);

    totals->verdicts[verdict_kind_of(json_member_string(job->staged.report, "verdict"))]++;
    totals->verdict_ms += ms;
    for (size_t i = 0; i < STATS_BOUND_COUNT; i++)
        totals->verdicts_within[i] += ms <= stats_bounds_ms[i];
}

void stats_note_move(struct stats *stats, const struct job *job)
{
    int64_t now = clock_steady_ms();

    if (job->state == JOB_DELIVERED)
        count_verdict(&stats->totals, job);
    else if (job->state == JOB_FAILED)
        stats->totals.last_failure_at = clock_wall_ms();
    stats->quick_until_ms = now + QUICK_FOR_MS;
    if (stats->tick_due_ms > now + QUICK_TICK_MS)
        plan_tick(stats, now);
}

const struct totals *stats_totals(const struct stats *stats)
{
    return &stats->totals;
}

int64_t stats_recent_stall_ms(const struct stats *stats)
{
    int64_t longest_ms = 0;

    for (int64_t i = 0; i < STEPS; i++)
        longest_ms = MAX(longest_ms, stats->longest_stall_ms[i]);
    return longest_ms;
}

struct stats *stats_new(struct loop *loop)
{
    struct stats *stats = xcalloc(1, sizeof *stats);

    stats->totals.started_at = clock_wall_ms();
    stats->step = clock_steady_ms() / STEP_MS;
    stats->tick = timer_new(loop, on_tick, stats);
    stats->tick_due_ms = INT64_MAX; /* the time until the loop starts is no stall */
    timer_set(stats->tick, 0);
    return stats;
}

void stats_free(struct stats *stats)
{
    timer_free(stats->tick);
    free(stats);
}
