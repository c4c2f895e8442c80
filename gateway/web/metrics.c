/* No label needs escaping: each is a constant, or a name that the configuration has checked. */
#include "gateway/web/metrics.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "gateway/jobs/history.h"
#include "gateway/monitor/findings.h"
#include "gateway/monitor/meter.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

#define OURS "aj_gateway_"

struct exposition {
    struct buffer text;
    const char *family; /* the one being written */
};

static double seconds(int64_t ms)
{
    return (double)ms / SECOND_MS;
}

static void begin(struct exposition *out, const char *name, const char *type, const char *help)
{
    out->family = name;
    buffer_printf(&out->text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* The format gives what follows the family's name. */
static PRINTF_LIKE(3, 4) void sample(struct exposition *out, double value, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *labels = xvasprintf(format, arguments);
    va_end(arguments);
    buffer_printf(&out->text, "%s%s %.15g\n", out->family, labels, value);
    free(labels);
}

static void single(struct exposition *out, const char *name, const char *type, double value,
                   const char *help)
{
    begin(out, name, type, help);
    sample(out, value, "%s", "");
}

/* By health and not by usable slots, which a backend that is down can have for a trial, and one
 * that is up lacks while it is being checked. */
static bool has_working_backend(const struct pool *pool)
{
    size_t count;
    const struct backend *const *backends = pool_backends(pool, &count);

    for (size_t i = 0; i < count; i++)
        if (health_takes_work(backend_health(backends[i])) && !backend_is_absent(backends[i]) &&
            backend_is_capacity(backend_config(backends[i])))
            return true;
    return false;
}

const char *metrics_why_not_ready(const struct jobs *jobs)
{
    if (workspace_fault(jobs->workspace))
        return workspace_fault(jobs->workspace);
    if (!redis_is_open(jobs->redis))
        return "Redis is away";
    if (!has_working_backend(jobs->pool))
        return "no backend can take work";
    if (session_state(jobs->session) != SESSION_READY)
        return "there is no session with the Server";
    return NULL;
}

static void write_state(struct exposition *out, const struct jobs *jobs, bool paused)
{
    begin(out, OURS "build_info", "gauge", "The version, as a label.");
    sample(out, 1, "{version=\"%s\"}", AJ_VERSION);
    begin(out, OURS "session_state", "gauge", "1 for the state of the session with the Server.");
    for (enum session_state state = 0; state <= SESSION_REVOKED; state++)
        sample(out, state == session_state(jobs->session), "{state=\"%s\"}",
               session_state_name(state));
    single(out, OURS "redis_up", "gauge", redis_is_open(jobs->redis), "Whether Redis answers.");
    single(out, OURS "paused", "gauge", paused, "Whether the operator has paused claiming.");
    single(out, OURS "ready", "gauge", !metrics_why_not_ready(jobs),
           "Whether /readyz answers 200.");
}

static void write_findings(struct exposition *out, const struct monitor *monitor)
{
    json_object *findings = findings_work_out(monitor);
    int counts[FINDING_KIND_COUNT][FINDING_LEVEL_COUNT] = {0};

    for (size_t i = 0; i < json_object_array_length(findings); i++) {
        struct finding finding = finding_read(json_object_array_get_idx(findings, i));

        counts[finding.kind][finding.level]++;
    }
    json_object_put(findings);
    begin(out, OURS "findings", "gauge", "What is wrong now, as `aj-gateway status` lists it.");
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        for (enum finding_level level = 0; level < FINDING_LEVEL_COUNT; level++)
            sample(out, counts[kind][level], "{kind=\"%s\",level=\"%s\"}", finding_kind_name(kind),
                   finding_level_name(level));
    single(out, OURS "pool_full_seconds", "gauge", seconds(meter_full_ms(monitor->meter)),
           "For how long the pool has been full; 0 if it is not.");
}

static void write_jobs(struct exposition *out, const struct jobs *jobs, const struct totals *totals)
{
    int64_t oldest_ms = jobs->held ? MAX(clock_wall_ms() - jobs->held->history.began, 0) : 0;

    begin(out, OURS "jobs", "gauge", "Jobs held, by state.");
    for (enum job_state state = 0; state < JOB_DELIVERED; state++)
        sample(out, (double)jobs->counts[state], "{state=\"%s\"}", job_state_name(state));
    begin(out, OURS "jobs_ended_total", "counter", "Jobs that have ended, by their end.");
    for (enum job_state end = JOB_DELIVERED; end < JOB_STATE_COUNT; end++)
        sample(out, (double)jobs->counts[end], "{end=\"%s\"}", job_state_name(end));
    single(out, OURS "oldest_job_age_seconds", "gauge", seconds(oldest_ms),
           "Time since the claim of the job held longest; 0 with none.");
    single(out, OURS "last_failure_timestamp_seconds", "gauge", seconds(totals->last_failure_at),
           "When a job was last reported as failed; 0 if none was.");
}

static void write_verdicts(struct exposition *out, const struct totals *totals)
{
    int64_t count = 0;

    begin(out, OURS "verdicts_total", "counter", "Verdicts delivered.");
    for (enum verdict_kind kind = 0; kind < VERDICT_KIND_COUNT; kind++) {
        sample(out, (double)totals->verdicts[kind], "{verdict=\"%s\"}", verdict_kind_name(kind));
        count += totals->verdicts[kind];
    }
    begin(out, OURS "time_to_verdict_seconds", "histogram", "Time from claim to delivery.");
    for (size_t i = 0; i < STATS_BOUND_COUNT; i++)
        sample(out, (double)totals->verdicts_within[i], "_bucket{le=\"%g\"}",
               seconds(stats_bounds_ms[i]));
    sample(out, (double)count, "_bucket{le=\"+Inf\"}");
    sample(out, seconds(totals->verdict_ms), "_sum");
    sample(out, (double)count, "_count");
}

static int64_t drained_of(const struct backend *backend)
{
    return backend_is_drained(backend);
}

static int64_t slots_of(const struct backend *backend)
{
    return backend_config(backend)->slots;
}

static int64_t busy_of(const struct backend *backend)
{
    return backend_busy_slots(backend);
}

static int64_t results_of(const struct backend *backend)
{
    return backend_status(backend)->results;
}

static int64_t failures_of(const struct backend *backend)
{
    return backend_status(backend)->failures;
}

static int64_t sick_of(const struct backend *backend)
{
    return backend_status(backend)->sickness.is_sick;
}

static int64_t overruled_of(const struct backend *backend)
{
    return backend_status(backend)->sickness.overruled;
}

static int64_t slowdown_of(const struct backend *backend)
{
    return llround(100 * speed_slowdown(&backend_status(backend)->sickness.speed));
}

static const struct {
    const char *name;
    const char *type;
    int64_t (*read)(const struct backend *backend);
    const char *help;
} backend_figures[] = {
    {OURS "backend_drained", "gauge", drained_of, "Whether the operator has drained it."},
    {OURS "backend_slots", "gauge", slots_of, "Slots configured."},
    {OURS "backend_usable_slots", "gauge", backend_usable_slots, "Slots that may be used now."},
    {OURS "backend_busy_slots", "gauge", busy_of, "Slots in use, by jobs and by probes."},
    {OURS "backend_results_total", "counter", results_of, "Attempts that gave a result."},
    {OURS "backend_failures_total", "counter", failures_of, "Attempts that failed."},
    {OURS "backend_sick", "gauge", sick_of, "Whether it answers, but is slow or spoils runs."},
    {OURS "backend_speed_check_percent", "gauge", slowdown_of,
     "The time of its latest speed check, against its baseline."},
    {OURS "backend_overruled_total", "counter", overruled_of,
     "Its losses that passed on another backend."},
};

static void write_backends(struct exposition *out, const struct pool *pool)
{
    static const char *const states[] = {"starting", "up", "suspect", "down"};
    size_t count;
    const struct backend *const *backends = pool_backends(pool, &count);

    begin(out, OURS "backend_info", "gauge", "A backend's adapter and group, as labels.");
    for (size_t i = 0; i < count; i++) {
        const struct backend_config *config = backend_config(backends[i]);

        sample(out, 1, "{backend=\"%s\",adapter=\"%s\",group=\"%s\"}", config->name,
               config->adapter->name, config->group);
    }
    begin(out, OURS "backend_state", "gauge", "1 for the state of a backend's health.");
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < COUNT_OF(states); k++)
            sample(out, text_equal(health_state_name(backend_health(backends[i])), states[k]),
                   "{backend=\"%s\",state=\"%s\"}", backend_config(backends[i])->name, states[k]);
    for (size_t k = 0; k < COUNT_OF(backend_figures); k++) {
        begin(out, backend_figures[k].name, backend_figures[k].type, backend_figures[k].help);
        for (size_t i = 0; i < count; i++)
            sample(out, (double)backend_figures[k].read(backends[i]), "{backend=\"%s\"}",
                   backend_config(backends[i])->name);
    }
}

/* The second figure of statm is the resident pages. */
static void write_memory(struct exposition *out)
{
    struct buffer statm = {0};
    struct error ignored;
    const char *resident = file_read("/proc/self/statm", KIB, &statm, &ignored)
                               ? strchr(buffer_text(&statm), ' ')
                               : NULL;

    if (resident)
        single(out, "process_resident_memory_bytes", "gauge",
               strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE), "Resident memory.");
    buffer_clear(&statm);
}

static void write_process(struct exposition *out, const struct stats *stats)
{
    const struct totals *totals = stats_totals(stats);

    single(out, OURS "loop_stall_seconds", "gauge", seconds(stats_recent_stall_ms(stats)),
           "The event loop's longest stall in the last minute.");
    single(out, OURS "loop_longest_stall_seconds", "gauge", seconds(totals->longest_stall_ms),
           "The event loop's longest stall since the start.");
    single(out, OURS "log_dropped_lines_total", "counter", (double)log_dropped_lines(),
           "Lines of the log that were lost, as when its reader did not keep up.");
    single(out, "process_start_time_seconds", "gauge", seconds(totals->started_at),
           "When the gateway started.");
    single(out, "process_cpu_seconds_total", "counter", (double)clock() / CLOCKS_PER_SEC,
           "User and system time, without child processes.");
    write_memory(out);
}

char *metrics_text(const struct monitor *monitor, const struct stats *stats)
{
    const struct jobs *jobs = monitor->jobs;
    struct exposition out = {0};

    write_state(&out, jobs, monitor->is_paused);
    write_findings(&out, monitor);
    write_jobs(&out, jobs, stats_totals(stats));
    write_verdicts(&out, stats_totals(stats));
    write_backends(&out, jobs->pool);
    write_process(&out, stats);
    return buffer_take(&out.text);
}
