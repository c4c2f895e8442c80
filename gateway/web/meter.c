/* One timer, the pulse, samples the slots, and a stall of the loop shows as its lateness. It is
 * quick only while jobs move, so an idle gateway wakes once a second for it. */
#include "gateway/web/meter.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "gateway/jobs/history.h"

#define QUICK_PULSE_MS 20
#define IDLE_PULSE_MS SECOND_MS
#define QUICK_FOR_MS (5 * SECOND_MS)
#define STEP_MS (5 * SECOND_MS)
#define STEPS (15 * MINUTE_MS / STEP_MS + 1)

const int64_t meter_bounds_ms[METER_BOUND_COUNT] = {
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

struct meter {
    const struct jobs *jobs;
    struct totals totals;
    struct timer *pulse;

    /* On the steady clock. */
    int64_t started_ms;
    int64_t pulse_due_ms;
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
static struct step *catch_up(struct meter *meter, int64_t now)
{
    for (;;) {
        struct step *step = &meter->steps[meter->current % STEPS];
        int64_t end = meter->started_ms + (meter->current + 1) * STEP_MS;
        int64_t span = MIN(now, end) - meter->counted_until_ms;

        step->busy_slot_ms += span * meter->busy_slots;
        step->usable_slot_ms += span * meter->usable_slots;
        meter->counted_until_ms += span;
        if (now < end)
            return step;
        meter->steps[++meter->current % STEPS] = (struct step){0};
    }
}

static void sample_slots(struct meter *meter)
{
    size_t count;
    const struct backend *const *backends = pool_backends(meter->jobs->pool, &count);

    meter->busy_slots = meter->usable_slots = 0;
    for (size_t i = 0; i < count; i++) {
        meter->busy_slots += backend_busy_slots(backends[i]);
        meter->usable_slots += backend_usable_slots(backends[i]);
    }
}

static void plan_pulse(struct meter *meter, int64_t now)
{
    int64_t delay_ms = now < meter->quick_until_ms ? QUICK_PULSE_MS : IDLE_PULSE_MS;

    meter->pulse_due_ms = now + delay_ms;
    timer_set(meter->pulse, delay_ms);
}

static void on_pulse(void *context)
{
    struct meter *meter = context;
    int64_t now = clock_steady_ms();
    int64_t stall_ms = now - meter->pulse_due_ms;
    struct step *step = catch_up(meter, now);

    step->longest_stall_ms = MAX(step->longest_stall_ms, stall_ms);
    meter->totals.longest_stall_ms = MAX(meter->totals.longest_stall_ms, stall_ms);
    sample_slots(meter);
    plan_pulse(meter, now);
}

static void count_verdict(struct totals *totals, struct step *step, const struct job *job)
{
    /* By the wall clock, which may step, since the claim may date from before a restart. */
    int64_t elapsed_ms = clock_wall_ms() - job->history.began;
    int64_t ms = MAX(elapsed_ms, 0);

    totals->verdicts[kind_of(json_member_string(job->staged.report, "verdict"))]++;
    totals->verdict_ms += ms;
    for (size_t i = 0; i < METER_BOUND_COUNT; i++)
        totals->verdicts_within[i] += ms <= meter_bounds_ms[i];
    step->delivered++;
    step->verdict_ms += ms;
    step->longest_verdict_ms = MAX(step->longest_verdict_ms, ms);
}

void meter_note_move(struct meter *meter, const struct job *job)
{
    int64_t now = clock_steady_ms();
    struct step *step = catch_up(meter, now);

    if (job->state == JOB_DELIVERED) {
        count_verdict(&meter->totals, step, job);
    } else if (job->state == JOB_FAILED) {
        meter->totals.last_failure_at = clock_wall_ms();
        step->failed++;
    }
    meter->quick_until_ms = now + QUICK_FOR_MS;
    if (meter->pulse_due_ms > now + QUICK_PULSE_MS)
        plan_pulse(meter, now);
}

const struct totals *meter_totals(const struct meter *meter)
{
    return &meter->totals;
}

int64_t meter_recent_stall_ms(const struct meter *meter)
{
    int64_t longest_ms = 0;

    for (int64_t i = MAX(meter->current - MINUTE_MS / STEP_MS, 0); i <= meter->current; i++)
        longest_ms = MAX(longest_ms, meter->steps[i % STEPS].longest_stall_ms);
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

json_object *meter_timeline(const struct meter *meter)
{
    json_object *timeline = json_new_object();
    json_object *points = json_new_array();
    int64_t started_at = clock_wall_ms() - (clock_steady_ms() - meter->started_ms);

    for (int64_t i = MAX(meter->current - STEPS + 1, 0); i < meter->current; i++)
        json_append(points, point_of(&meter->steps[i % STEPS], started_at + (i + 1) * STEP_MS));
    json_set_int(timeline, "stepMs", STEP_MS);
    json_set(timeline, "points", points);
    return timeline;
}

struct meter *meter_new(const struct jobs *jobs)
{
    struct meter *meter = xcalloc(1, sizeof *meter);

    meter->jobs = jobs;
    meter->totals.started_at = clock_wall_ms();
    meter->started_ms = meter->counted_until_ms = clock_steady_ms();
    meter->pulse = timer_new(jobs->loop, on_pulse, meter);
    meter->pulse_due_ms = INT64_MAX; /* the time until the loop starts is no stall */
    timer_set(meter->pulse, 0);
    return meter;
}

void meter_free(struct meter *meter)
{
    timer_free(meter->pulse);
    free(meter);
}
