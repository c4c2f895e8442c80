/* One timer samples the slots, and a stall of the loop shows as its lateness. It is
 * quick only while jobs move, so an idle gateway wakes once a second for it. */
#include "gateway/web/stats.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "gateway/jobs/history.h"

#define QUICK_TICK_MS 20
#define IDLE_TICK_MS SECOND_MS
#define QUICK_FOR_MS (5 * SECOND_MS)
#define STEP_MS (5 * SECOND_MS)
#define STEPS (15 * MINUTE_MS / STEP_MS + 1)

const int64_t stats_bounds_ms[STATS_BOUND_COUNT] = {
    100, 250, 500, 1000, 2500, 5000, 10000, 20000, 30000, 60000, 120000, 300000, 900000};

struct step {
    int64_t delivered;
    int64_t failed;
    int64_t verdict_ms;
    int64_t longest_verdict_ms;
    int64_t longest_stall_ms;
    int64_t busy_slot_ms;
    int64_t usable_slot_ms;
};

struct stats {
    const struct jobs *jobs;
    struct totals totals;
    struct timer *tick;

    /* On the steady clock. */
    int64_t started_ms;
    int64_t tick_due_ms;
    int64_t quick_until_ms;
    int64_t counted_until_ms;

    int64_t busy_slots; /* as last sampled */
    int64_t usable_slots;
    int64_t current; /* the number of the step under way */
    struct step steps[STEPS];
};

const char *verdict_kind_name(enum verdict_kind kind)
{
    if (kind < VERDICT_PARTIAL)
        return test_reason_verdict((enum test_reason)kind);
    return kind == VERDICT_PARTIAL ? "Partial" : "other";
}

static enum verdict_kind kind_of(const char *verdict)
{
    enum verdict_kind kind = 0;

    while (kind < VERDICT_OTHER && (!verdict || strcasecmp(verdict, verdict_kind_name(kind)) != 0))
        kind++;
    return kind;
}

/* Books the slots as last sampled up to now, and returns the step under way. */
static struct step *catch_up(struct stats *stats, int64_t now)
{
    for (;;) {
        struct step *step = &stats->steps[stats->current % STEPS];
        int64_t end = stats->started_ms + (stats->current + 1) * STEP_MS;
        int64_t span = MIN(now, end) - stats->counted_until_ms;

        step->busy_slot_ms += span * stats->busy_slots;
        step->usable_slot_ms += span * stats->usable_slots;
        stats->counted_until_ms += span;
        if (now < end)
            return step;
        stats->steps[++stats->current % STEPS] = (struct step){0};
    }
}

static void sample_slots(struct stats *stats)
{
    size_t count;
    const struct backend *const *backends = pool_backends(stats->jobs->pool, &count);

    stats->busy_slots = stats->usable_slots = 0;
    for (size_t i = 0; i < count; i++) {
        if (backend_config(backends[i])->shadow)
            continue;
        stats->busy_slots += backend_busy_slots(backends[i]);
        stats->usable_slots += backend_usable_slots(backends[i]);
    }
}

static void plan_tick(struct stats *stats, int64_t now)
{
    int64_t delay_ms = now < stats->quick_until_ms ? QUICK_TICK_MS : IDLE_TICK_MS;

    stats->tick_due_ms = now + delay_ms;
    timer_set(stats->tick, delay_ms);
}

static void on_tick(void *context)
{
    struct stats *stats = context;
    int64_t now = clock_steady_ms();
    int64_t stall_ms = now - stats->tick_due_ms;
    struct step *step = catch_up(stats, now);

    step->longest_stall_ms = MAX(step->longest_stall_ms, stall_ms);
    stats->totals.longest_stall_ms = MAX(stats->totals.longest_stall_ms, stall_ms);
    sample_slots(stats);
    plan_tick(stats, now);
}

static void count_verdict(struct totals *totals, struct step *step, const struct job *job)
{
    /* By the wall clock, which may step, since the claim may date from before a restart. */
    int64_t elapsed_ms = clock_wall_ms() - job->history.began;
    int64_t ms = MAX(elapsed_ms, 0);

    totals->verdicts[kind_of(json_member_string(job->staged.report, "verdict"))]++;
    totals->verdict_ms += ms;
    for (size_t i = 0; i < STATS_BOUND_COUNT; i++)
        totals->verdicts_within[i] += ms <= stats_bounds_ms[i];
    step->delivered++;
    step->verdict_ms += ms;
    step->longest_verdict_ms = MAX(step->longest_verdict_ms, ms);
}

void stats_note_move(struct stats *stats, const struct job *job)
{
    int64_t now = clock_steady_ms();
    struct step *step = catch_up(stats, now);

    if (job->state == JOB_DELIVERED) {
        count_verdict(&stats->totals, step, job);
    } else if (job->state == JOB_FAILED) {
        stats->totals.last_failure_at = clock_wall_ms();
        step->failed++;
    }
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

    for (int64_t i = MAX(stats->current - MINUTE_MS / STEP_MS, 0); i <= stats->current; i++)
        longest_ms = MAX(longest_ms, stats->steps[i % STEPS].longest_stall_ms);
    return longest_ms;
}

static double mean_slots(int64_t slot_ms)
{
    return round((double)slot_ms * 100 / STEP_MS) / 100;
}

static json_object *point_of(const struct step *step, int64_t ended_at)
{
    json_object *point = json_new_object();

    json_set_int(point, "at", ended_at);
    json_set_int(point, "delivered", step->delivered);
    json_set_int(point, "failed", step->failed);
    if (step->delivered) {
        json_set_int(point, "meanMs", step->verdict_ms / step->delivered);
        json_set_int(point, "longestMs", step->longest_verdict_ms);
    }
    json_set_number(point, "busySlots", mean_slots(step->busy_slot_ms));
    json_set_number(point, "usableSlots", mean_slots(step->usable_slot_ms));
    return point;
}

json_object *stats_timeline(const struct stats *stats)
{
    json_object *timeline = json_new_object();
    json_object *points = json_new_array();
    int64_t started_at = clock_wall_ms() - (clock_steady_ms() - stats->started_ms);

    for (int64_t i = MAX(stats->current - STEPS + 1, 0); i < stats->current; i++)
        json_append(points, point_of(&stats->steps[i % STEPS], started_at + (i + 1) * STEP_MS));
    json_set_int(timeline, "stepMs", STEP_MS);
    json_set(timeline, "points", points);
    return timeline;
}

struct stats *stats_new(const struct jobs *jobs)
{
    struct stats *stats = xcalloc(1, sizeof *stats);

    stats->jobs = jobs;
    stats->totals.started_at = clock_wall_ms();
    stats->started_ms = stats->counted_until_ms = clock_steady_ms();
    stats->tick = timer_new(jobs->loop, on_tick, stats);
    stats->tick_due_ms = INT64_MAX; /* the time until the loop starts is no stall */
    timer_set(stats->tick, 0);
    return stats;
}

void stats_free(struct stats *stats)
{
    timer_free(stats->tick);
    free(stats);
}
