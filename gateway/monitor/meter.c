#include "gateway/monitor/meter.h"

#include <string.h>

#include "gateway/redis/figures.h"

#define RECENT_JOBS 15
#define BUSY_MEMORY_MS (10 * SECOND_MS) /* longer than the pause after a busy answer */

/* After a longer gap the gateway stood still, and its slots were not watched. */
#define MAX_SAMPLE_GAP_MS (5 * SECOND_MS)

struct metered_backend {
    char *name;
    int64_t sampled_at;
    struct backend_pace pace;
    int64_t recent_ms[RECENT_JOBS]; /* a ring */
    size_t job_count;

    /* Its counters, as last seen. */
    int64_t results, failures;

    struct figures figures;
    bool has_worked; /* since the last share; an idle backend costs Redis nothing */
    UT_hash_handle hh;
};

struct meter {
    const struct jobs *jobs;
    const struct intake *intake;
    struct figures pool;
    struct metered_backend *backends;
    int64_t sampled_at;
    int64_t full_since;

    /* While the pool rests, a sample need not look at the backends. */
    uint64_t resting_version; /* of the pool; 0 unless nothing was at work in the last sample */
    int64_t own_slots, shared_slots; /* usable ones, of this gateway and of all its replicas */
    int64_t looked_at;
    bool has_news; /* of the backends, since the last share */
};

static struct metered_backend *find(const struct meter *meter, const char *name)
{
    struct metered_backend *metered = NULL;

    if (name)
        HASH_FIND_STR(meter->backends, name, metered);
    return metered;
}

static struct metered_backend *find_or_add(struct meter *meter, const char *name)
{
    struct metered_backend *metered = find(meter, name);

    if (!metered) {
        metered = xcalloc(1, sizeof *metered);
        metered->name = xstrdup(name);
        HASH_ADD_KEYPTR(hh, meter->backends, metered->name, strlen(metered->name), metered);
    }
    return metered;
}

/* Those that a reload has removed or, with INT64_MAX, all. */
static void forget_unseen(struct meter *meter, int64_t since)
{
    struct metered_backend *metered, *next, *all = meter->backends;

    HASH_CLEAR(hh, meter->backends);
    for (metered = all; metered; metered = next) {
        next = metered->hh.next;
        if (metered->sampled_at >= since) {
            HASH_ADD_KEYPTR(hh, meter->backends, metered->name, strlen(metered->name), metered);
        } else {
            free(metered->name);
            free(metered);
        }
    }
}

/* Sampling. */

static int64_t take_increase(int64_t *seen, int64_t now)
{
    int64_t increase = MAX(now - *seen, 0);

    *seen = now;
    return increase;
}

static void follow_pace(struct meter *meter, struct metered_backend *metered,
                        const struct backend *backend)
{
    const struct health_status *status = backend_status(backend);
    struct backend_pace *pace = &metered->pace;
    bool is_wanted = meter->jobs->counts[JOB_WAITING] || backend_attempts(backend);

    if (take_increase(&metered->results, status->results)) {
        pace->answered_at = meter->sampled_at;
        pace->busy_since = 0;
    }
    /* A probe that passes ends the overload for a moment, although every job is turned away. */
    if (!is_wanted ||
        (!status->is_overloaded && status->last_error_at < clock_wall_ms() - BUSY_MEMORY_MS))
        pace->busy_since = 0;
    else if (status->is_overloaded && !pace->busy_since)
        pace->busy_since = meter->sampled_at;
}

/* `shared_ms` is this gateway's part of `ms`, for what every replica counts. */
static void sample_backend(struct meter *meter, const struct backend *backend, int64_t ms,
                           int64_t shared_ms)
{
    const struct health_status *status = backend_status(backend);
    struct metered_backend *metered = find_or_add(meter, backend_config(backend)->name);
    bool is_own = judge_dials_in(backend_judge(backend));
    int64_t more[FIGURE_COUNT] = {
        [FIGURE_FAILED_ATTEMPTS] = take_increase(&metered->failures, status->failures),
        [FIGURE_BUSY_MS] = backend_busy_slots(backend) * ms,
        [FIGURE_USABLE_MS] = backend_usable_slots(backend) * (is_own ? ms : shared_ms),
    };

    if (!backend_config(backend)->shadow)
        *(is_own ? &meter->own_slots : &meter->shared_slots) += backend_usable_slots(backend);
    if (backend_attempts(backend) || backend_busy_slots(backend))
        meter->resting_version = 0;
    metered->sampled_at = meter->sampled_at;
    metered->has_worked |= backend_attempts(backend) || more[FIGURE_FAILED_ATTEMPTS];
    metered->figures.sums[FIGURE_SPAN_MS] += shared_ms;
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        metered->figures.sums[figure] += more[figure];
        if (!backend_config(backend)->shadow)
            meter->pool.sums[figure] += more[figure];
    }
    follow_pace(meter, metered, backend);
}

/* A slot that is free for a moment between two jobs does not end it, and an empty queue does. */
static void follow_fullness(struct meter *meter)
{
    const struct jobs *jobs = meter->jobs;
    struct pool_load load = jobs->held ? pool_load(jobs->pool) : (struct pool_load){0};
    /* Slots can be free on a backend that suits no waiting job, and claims stop all the same. */
    bool has_no_room = load.all.free == 0 || intake_is_idle(meter->intake);

    if (load.all.usable == 0 || intake_found_no_job(meter->intake) ||
        intake_is_paused(meter->intake) || session_state(jobs->session) != SESSION_READY)
        meter->full_since = 0;
    else if (!meter->full_since && has_no_room && jobs->counts[JOB_WAITING] > load.blocked)
        meter->full_since = meter->sampled_at;
}

static void sample_backends(struct meter *meter, int64_t ms, int64_t shared_ms)
{
    size_t count;
    const struct backend *const *backends = pool_backends(meter->jobs->pool, &count);

    meter->resting_version = meter->jobs->held ? 0 : pool_version(meter->jobs->pool);
    meter->own_slots = meter->shared_slots = 0;
    meter->looked_at = meter->sampled_at;
    meter->has_news = true;
    for (size_t i = 0; i < count; i++)
        sample_backend(meter, backends[i], ms, shared_ms);
}

void meter_sample(struct meter *meter, int64_t replicas)
{
    int64_t gap_ms = take_increase(&meter->sampled_at, clock_steady_ms());
    int64_t ms = gap_ms > MAX_SAMPLE_GAP_MS ? 0 : gap_ms;
    int64_t shared_ms = ms / MAX(replicas, 1);

    if (meter->jobs->held || meter->resting_version != pool_version(meter->jobs->pool))
        sample_backends(meter, ms, shared_ms);
    else
        meter->pool.sums[FIGURE_USABLE_MS] +=
            meter->own_slots * ms + meter->shared_slots * shared_ms;
    meter->pool.sums[FIGURE_SPAN_MS] += shared_ms;
    if (meter->full_since)
        meter->pool.sums[FIGURE_FULL_MS] += shared_ms;
    follow_fullness(meter);
}

/* Jobs that have ended. */

static void count_verdict(struct figures *figures, const struct job *job)
{
    const struct job_times *times = &job->times;
    int64_t judge_ms = times->in_state_ms[JOB_JUDGING];
    int64_t deliver_ms = times->in_state_ms[JOB_STAGED] + times->in_state_ms[JOB_DELIVERING];
    /* By the wall clock, which may step, since the claim may date from before a restart. */
    int64_t wait_ms = MAX(clock_wall_ms() - job->history.began - judge_ms - deliver_ms, 0);
    /* Tests on several slots at once take longer in all than the job does. */
    int64_t run_ms = MIN(times->tests_ms, judge_ms);

    figures->sums[FIGURE_DELIVERED]++;
    figures->sums[FIGURE_OVERRULED] += times->was_overruled;
    figures->verdicts[verdict_kind_of(json_member_string(job->staged.report, "verdict"))]++;
    figures->sums[FIGURE_WAIT_MS] += wait_ms;
    figures->sums[times->was_executed ? FIGURE_COMPILE_MS : FIGURE_GRADE_MS] += judge_ms - run_ms;
    figures->sums[FIGURE_RUN_MS] += run_ms;
    figures->sums[FIGURE_DELIVER_MS] += deliver_ms;
    figures_count_duration(figures, DURATION_WAIT, wait_ms);
    figures_count_duration(figures, DURATION_JUDGE, judge_ms);
    figures_count_duration(figures, DURATION_TOTAL, wait_ms + judge_ms + deliver_ms);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void learn_pace(struct metered_backend *metered, int64_t judge_ms)
{
    int64_t sorted[RECENT_JOBS];

    metered->recent_ms[metered->job_count++ % RECENT_JOBS] = MAX(judge_ms, 1);
    size_t count = MIN(metered->job_count, RECENT_JOBS);
    memcpy(sorted, metered->recent_ms, sizeof sorted);
    qsort(sorted, count, sizeof *sorted, compare_times);
    metered->pace.median_ms = sorted[count / 2];
    metered->pace.longest_ms = sorted[count - 1];
}

static void count_end(struct figures *figures, const struct job *job)
{
    if (job->state == JOB_DELIVERED)
        count_verdict(figures, job);
    else
        figures->sums[FIGURE_FAILED]++;
}

void meter_note_move(struct meter *meter, const struct job *job)
{
    if (job->state != JOB_DELIVERED && job->state != JOB_FAILED)
        return;
    const char *backend = job->times.backend ? job->times.backend : job->history.backend;

    count_end(&meter->pool, job);
    /* A quick job can end before its backend's first sample. */
    if (!find(meter, backend) && !pool_find(meter->jobs->pool, backend))
        return;
    struct metered_backend *metered = find_or_add(meter, backend);

    count_end(&metered->figures, job);
    metered->has_worked = meter->has_news = true;
    if (job->state == JOB_DELIVERED && job->times.backend)
        learn_pace(metered, job->times.in_state_ms[JOB_JUDGING]);
}

void meter_publish(struct meter *meter)
{
    struct redis *redis = meter->jobs->redis;
    bool has_removed = false;

    if (!redis_is_open(redis))
        return;
    struct script share = figures_begin_share(redis);
    figures_add_to_share(&share, "", &meter->pool);
    meter->pool = (struct figures){0};
    for (struct metered_backend *each = meter->backends; meter->has_news && each;
         each = each->hh.next) {
        if (each->has_worked)
            figures_add_to_share(&share, each->name, &each->figures);
        each->figures = (struct figures){0};
        each->has_worked = false;
        has_removed |= each->sampled_at < meter->looked_at;
    }
    meter->has_news = false;
    script_send(&share, redis->link, NULL, NULL);
    if (has_removed)
        forget_unseen(meter, meter->looked_at);
}

struct backend_pace meter_pace(const struct meter *meter, const char *backend)
{
    const struct metered_backend *metered = find(meter, backend);

    return metered ? metered->pace : (struct backend_pace){0};
}

int64_t meter_full_ms(const struct meter *meter)
{
    return meter->full_since ? MAX(clock_steady_ms() - meter->full_since, 1) : 0;
}

struct meter *meter_new(const struct jobs *jobs, const struct intake *intake)
{
    struct meter *meter = xcalloc(1, sizeof *meter);

    meter->jobs = jobs;
    meter->intake = intake;
    meter->sampled_at = clock_steady_ms();
    return meter;
}

void meter_free(struct meter *meter)
{
    forget_unseen(meter, INT64_MAX);
    free(meter);
}
