#include "gateway/monitor/findings.h"

#include <inttypes.h>
#include <utlist.h>

#include "gateway/monitor/meter.h"
#include "protocol/base/text.h"

/* Without progress for so long, a job or a backend has stalled, unless it is known to be slow. */
#define STALL_MS (20 * SECOND_MS)
#define SLOWER_THAN_USUAL 3
#define RUN_MARGIN_MS (10 * SECOND_MS)

/* A judge that is polled answers even while it gives no verdict, and has a queue of its own. */
#define FIRST_POLLED_VERDICT_MS (2 * MINUTE_MS)
#define PUBLIC_VERDICT_MS (5 * MINUTE_MS)

#define BLOCKED_MS (3 * SECOND_MS) /* time for a replica to take the job */
#define FULL_MS (2 * MINUTE_MS)

#define WARNING_AFTER(ms, kind, subject) ((struct finding){FINDING_WARNING, kind, subject, 0, ms})
#define WARNING(kind, subject) WARNING_AFTER(0, kind, subject)
#define ERROR(kind, subject) ((struct finding){FINDING_ERROR, kind, subject, 0, 0})

struct inquiry {
    const struct monitor *monitor;
    const struct jobs *jobs;
    json_object *list;
    int64_t now;
    const struct backend *const *backends;
    size_t backend_count;
};

static struct time_text in_seconds(int64_t ms)
{
    return clock_format_duration(ms - ms % SECOND_MS);
}

static const char *one_or_more(int64_t count, const char *one, const char *more)
{
    return count == 1 ? one : more;
}

/* The gateway itself. */

static void look_at_server(const struct inquiry *inquiry)
{
    static const struct {
        enum finding_level level;
        const char *text;
    } troubles[] = {
        [SESSION_CONNECTING] = {FINDING_WARNING, "Connecting to the Server. If this lasts, "
                                                 "`aj-gateway doctor` says why."},
        [SESSION_PENDING_APPROVAL] = {FINDING_WARNING,
                                      "Waiting for approval. An administrator approves this Runner "
                                      "under Runners in the Server's panel."},
        [SESSION_UNREACHABLE] = {FINDING_ERROR,
                                 "The Server is unreachable. Results are kept until it is back. "
                                 "`aj-gateway doctor` says what is in the way."},
        [SESSION_MAINTENANCE] = {FINDING_WARNING,
                                 "The Server is in maintenance. Results are kept until it is back, "
                                 "so there is nothing to do here."},
        [SESSION_REVOKED] = {FINDING_ERROR, "The Server has revoked the key. Move the key file "
                                            "away, start again, and have the new key approved."},
    };
    enum session_state state = session_state(inquiry->jobs->session);

    if (state != SESSION_READY)
        finding_add(inquiry->list,
                    (struct finding){.level = troubles[state].level, .kind = FINDING_SERVER}, "%s",
                    troubles[state].text);
}

static void look_at_gateway(const struct inquiry *inquiry)
{
    const struct monitor *monitor = inquiry->monitor;
    const struct jobs *jobs = inquiry->jobs;
    const char *host = monitor->host;

    if (!redis_is_open(jobs->redis))
        finding_add_for_redis(inquiry->list, *jobs->redis->why.text ? jobs->redis->why.text
                                                                    : "it has not answered yet");
    if (*jobs->workspace->fault.text)
        finding_add(inquiry->list, ERROR(FINDING_MACHINE, host),
                    "The gateway on %s cannot work on jobs. It claims none until you mend this: %s",
                    host, jobs->workspace->fault.text);
    if (monitor->is_stopping)
        finding_add(inquiry->list, WARNING(FINDING_STOPPING, host),
                    "The gateway on %s is stopping. It claims no more jobs, so start it again "
                    "unless a replica stays.",
                    host);
    if (monitor->is_paused)
        finding_add(inquiry->list, WARNING(FINDING_PAUSED, NULL),
                    "Paused. No job is claimed until `aj-gateway resume`.");
}

static void look_at_configuration(const struct inquiry *inquiry)
{
    const struct monitor *monitor = inquiry->monitor;
    const char *tags = monitor->first_tags.others;

    if (tags)
        finding_add(inquiry->list, WARNING(FINDING_TAGS, NULL),
                    "The Server ignores the new runner.tags. It takes them at the first "
                    "registration only. Set them under Runners in its panel, then remove "
                    "%s/" FIRST_TAGS_FILE " and run `aj-gateway reload`. The first were: %s",
                    inquiry->jobs->config->state_dir, *tags ? tags : "none");
    if (monitor->postponed.count) {
        char *keys = string_list_join(&monitor->postponed, ", ");

        finding_add(inquiry->list, WARNING(FINDING_RESTART, monitor->host),
                    "The gateway on %s needs a restart. A reload could not apply %s.",
                    monitor->host, keys);
        free(keys);
    }
}

/* The backends. */

static void look_at_health(const struct inquiry *inquiry, const struct backend *backend)
{
    const struct health_status *status = backend_status(backend);
    const char *name = backend_config(backend)->name;

    if (health_is_shown_down(backend_health(backend)) && status->sickness.is_sick)
        finding_add(inquiry->list, WARNING(FINDING_DOWN, name),
                    "%s is sick. Look at its machine; it comes back by itself once it is well. The "
                    "reason: %.300s",
                    name, status->last_error.text);
    else if (health_is_shown_down(backend_health(backend)))
        finding_add(inquiry->list, WARNING(FINDING_DOWN, name),
                    "%s is down. It comes back by itself once it works, and `aj-gateway doctor "
                    "--backend %s` says what to mend. Its last error: %.300s",
                    name, name, status->last_error.text);
    else if (status->state == HEALTH_STARTING || status->suspicions)
        finding_add(inquiry->list, WARNING(FINDING_CHECKING, name),
                    "%s is %s. It gets jobs once a probe has passed. If this lasts, run "
                    "`aj-gateway doctor --backend %s`.",
                    name, status->suspicions ? "being checked" : "starting", name);
}

/* For how long a backend may say nothing about an attempt. */
static int64_t patience_with(const struct attempt *attempt, struct backend_pace pace)
{
    const struct backend *backend = attempt->backend;
    int64_t usual_ms = MAX(pace.median_ms, backend_status(backend)->sickness.speed.elapsed_ms);

    if (attempt->only_watches)
        usual_ms = pace.longest_ms ? pace.longest_ms : FIRST_POLLED_VERDICT_MS / SLOWER_THAN_USUAL;
    return MAX(MAX(backend_config(backend)->adapter->is_external ? PUBLIC_VERDICT_MS : STALL_MS,
                   attempt->longest_run_ms + RUN_MARGIN_MS),
               SLOWER_THAN_USUAL * usual_ms);
}

/* True if it answers about no job at all. While it answers about others, a job is given the time
 * that its limits could explain. */
static bool look_for_silence(const struct inquiry *inquiry, const struct backend *backend,
                             struct backend_pace pace)
{
    const char *name = backend_config(backend)->name;
    const struct attempt *attempt, *oldest = NULL;
    bool is_silent = false;

    DL_FOREACH (*backend_attempt_list(backend), attempt) {
        if (!attempt->heard_at)
            continue;
        int64_t patience_ms = patience_with(attempt, pace);
        bool has_said_nothing =
            inquiry->now - MAX(attempt->heard_at, pace.answered_at) > patience_ms;
        bool is_overdue = !attempt->only_watches &&
                          inquiry->now - attempt->heard_at > patience_ms + attempt->all_runs_ms;

        is_silent |= has_said_nothing;
        if ((has_said_nothing || is_overdue) && (!oldest || attempt->heard_at < oldest->heard_at))
            oldest = attempt;
    }
    if (oldest)
        finding_add(inquiry->list,
                    WARNING_AFTER(inquiry->now - oldest->heard_at, FINDING_SILENT, name),
                    "%s has had a job for %s without a result. If it hangs, run `aj-gateway drain "
                    "%s` and `aj-gateway retry %s`.",
                    name, in_seconds(inquiry->now - oldest->heard_at).text, name, oldest->job_id);
    return is_silent;
}

static bool look_for_refusals(const struct inquiry *inquiry, const struct backend *backend,
                              struct backend_pace pace)
{
    const char *name = backend_config(backend)->name;

    if (!pace.busy_since || inquiry->now - pace.busy_since <= STALL_MS)
        return false;
    finding_add(inquiry->list, WARNING_AFTER(inquiry->now - pace.busy_since, FINDING_BUSY, name),
                "%s has said that it is busy for %s. Find what else is using it, or give it fewer "
                "slots. Its last answer: %.300s",
                name, in_seconds(inquiry->now - pace.busy_since).text,
                backend_status(backend)->last_error.text);
    return true;
}

/* Why a backend is absent, as in "drained until 2030-01-31T06:00:00.000Z". */
static struct error describe_absence(const struct backend *backend)
{
    int64_t until = backend_absent_until(backend);
    struct error text;

    error_write(&text, "%s%s%s", backend_is_drained(backend) ? "drained" : "outside its hours",
                until ? " until " : "", until ? clock_format(until).text : "");
    return text;
}

static void look_at_problem_types(const struct inquiry *inquiry, struct string_list *served)
{
    for (size_t i = 0; i < inquiry->backend_count; i++) {
        const struct backend *backend = inquiry->backends[i];
        const struct backend_config *config = backend_config(backend);

        for (size_t k = 0; backend_is_capacity(config) && k < config->problem_types.count; k++) {
            const char *type = config->problem_types.items[k];

            if (string_list_has(served, type))
                continue;
            string_list_add(served, type);
            finding_add(inquiry->list, WARNING(FINDING_NO_BACKEND, type),
                        "No backend can take %s. Such submissions wait on the Server, since %s is "
                        "%s. Bring it back, or add another and run `aj-gateway reload`.",
                        type, config->name,
                        backend_is_absent(backend) ? describe_absence(backend).text : "down");
        }
    }
}

/* Whether every backend is absent, and one will return by itself. */
static bool is_planned_break(const struct inquiry *inquiry)
{
    bool will_end = false;

    for (size_t i = 0; i < inquiry->backend_count; i++) {
        const struct backend *backend = inquiry->backends[i];

        if (!backend_is_capacity(backend_config(backend)))
            continue;
        if (!backend_is_absent(backend))
            return false;
        will_end |= backend_absent_until(backend) > 0;
    }
    return will_end;
}

static void look_at_backends(const struct inquiry *inquiry)
{
    struct string_list served = {0};
    int64_t at_work = 0, stalled = 0;

    for (size_t i = 0; i < inquiry->backend_count; i++) {
        const struct backend *backend = inquiry->backends[i];
        const struct backend_config *config = backend_config(backend);
        bool is_wanted = inquiry->jobs->held || backend_attempts(backend);
        struct backend_pace pace = is_wanted ? meter_pace(inquiry->monitor->meter, config->name)
                                             : (struct backend_pace){0};

        if (config->shadow)
            continue;
        bool is_stalled = look_for_silence(inquiry, backend, pace);
        if (backend_is_absent(backend))
            continue;
        look_at_health(inquiry, backend);
        if (health_is_shown_down(backend_health(backend)) &&
            !health_takes_work(backend_health(backend)))
            continue;
        is_stalled |= look_for_refusals(inquiry, backend, pace);
        if (!backend_is_capacity(config))
            continue;
        at_work++;
        stalled += is_stalled;
        for (size_t k = 0; k < config->problem_types.count; k++)
            if (!string_list_has(&served, config->problem_types.items[k]))
                string_list_add(&served, config->problem_types.items[k]);
    }
    replicas_list_types(inquiry->monitor->replicas, &served);
    if (!served.count && !at_work && !is_planned_break(inquiry))
        finding_add(inquiry->list, ERROR(FINDING_NO_BACKEND, NULL),
                    "No backend can take work. Submissions wait on the Server until you mend a "
                    "backend that is down, or enable one that is drained.");
    else
        look_at_problem_types(inquiry, &served);
    if (stalled && stalled == at_work)
        finding_add(inquiry->list, ERROR(FINDING_STALL, NULL),
                    "Nothing gets a verdict. Every backend at work is silent or busy. Restart the "
                    "judges, or add one and run `aj-gateway reload`.");
    string_list_clear(&served);
}

/* The jobs. */

struct blocked_jobs {
    const struct inquiry *inquiry;
    int64_t *counts;           /* by the backend that they wait for */
    const struct needs *needs; /* of the latest, since the next one's are likely the same */
    size_t awaited;
};

/* One that is not absent if there is any, since that is a fault and the job's patience runs. */
static size_t find_awaited(const struct inquiry *inquiry, const struct needs *needs)
{
    size_t found = inquiry->backend_count;

    for (size_t i = inquiry->backend_count; i-- > 0;)
        if (backend_serves(inquiry->backends[i], needs) &&
            (found == inquiry->backend_count || backend_is_absent(inquiry->backends[found])))
            found = i;
    return found;
}

static void count_blocked(void *context, const struct task *task)
{
    struct blocked_jobs *blocked = context;

    if (task->needs.shadow || blocked->inquiry->now - task->submitted_at < BLOCKED_MS)
        return;
    if (!blocked->needs || !needs_equal(blocked->needs, &task->needs))
        blocked->awaited = find_awaited(blocked->inquiry, &task->needs);
    blocked->needs = &task->needs;
    blocked->counts[blocked->awaited]++;
}

static void tell_blocked(const struct inquiry *inquiry, const struct backend *backend,
                         int64_t count)
{
    const char *name = backend_config(backend)->name;
    const char *wait = one_or_more(count, "job waits", "jobs wait");
    const char *them = one_or_more(count, "it", "them");

    if (!backend_is_absent(backend))
        finding_add(inquiry->list, ERROR(FINDING_BLOCKED, name),
                    "%" PRId64 " %s for %s. No other backend can take %s, and a job fails after %s "
                    "of that. Mend it, or add another and run `aj-gateway reload`. Its last "
                    "error: %.300s",
                    count, wait, name, them,
                    clock_format_duration(inquiry->jobs->config->jobs.patience_ms).text,
                    backend_status(backend)->last_error.text);
    else if (backend_is_drained(backend))
        finding_add(inquiry->list, ERROR(FINDING_BLOCKED, name),
                    "%" PRId64 " %s for %s, which is %s. No other backend can take %s. Run "
                    "`aj-gateway enable %s`.",
                    count, wait, name, describe_absence(backend).text, them, name);
    else
        finding_add(inquiry->list, WARNING(FINDING_BLOCKED, name),
                    "%" PRId64 " %s for %s, which is %s. No other backend can take %s. To have %s "
                    "judged sooner, change its hours and run `aj-gateway reload`.",
                    count, wait, name, describe_absence(backend).text, them, them);
}

static void look_at_blocked(const struct inquiry *inquiry)
{
    /* The last count is of jobs that no backend is meant for, which fail at once. */
    struct blocked_jobs blocked = {.inquiry = inquiry,
                                   .counts = xcalloc(inquiry->backend_count + 1, sizeof(int64_t))};

    pool_visit_blocked(inquiry->jobs->pool, count_blocked, &blocked);
    for (size_t i = 0; i < inquiry->backend_count; i++)
        if (blocked.counts[i])
            tell_blocked(inquiry, inquiry->backends[i], blocked.counts[i]);
    free(blocked.counts);
}

static void look_at_transfer(const struct inquiry *inquiry, enum job_state state, const char *what)
{
    const struct job *first = NULL;
    int64_t count = 0;

    if (!inquiry->jobs->counts[state] || session_state(inquiry->jobs->session) != SESSION_READY)
        return;
    for (const struct job *job = inquiry->jobs->held; job; job = job->hh.next) {
        if (inquiry->now - job->times.held_since <= STALL_MS)
            break;
        if (job->state == state && inquiry->now - job->times.moved_at > STALL_MS && !count++)
            first = job;
    }
    if (first)
        finding_add(inquiry->list,
                    WARNING_AFTER(inquiry->now - first->times.moved_at, FINDING_TRANSFER,
                                  job_state_name(state)),
                    "%" PRId64 " %s waited for up to %s %s. Look for job %s in the gateway's log, "
                    "and at the Server's disk and proxy.",
                    count, one_or_more(count, "job has", "jobs have"),
                    in_seconds(inquiry->now - first->times.moved_at).text, what, first->id);
}

static void look_at_jobs(const struct inquiry *inquiry)
{
    int64_t unjudged = inquiry->monitor->unjudged;
    int64_t full_ms = meter_full_ms(inquiry->monitor->meter);

    look_at_blocked(inquiry);
    look_at_transfer(inquiry, JOB_FETCHING, "for files from the Server");
    look_at_transfer(inquiry, JOB_DELIVERING, "for the Server to take a result");
    if (unjudged)
        finding_add(inquiry->list, (struct finding){.kind = FINDING_REJUDGE, .count = unjudged},
                    "%" PRId64 " %s a rejudge. `aj-gateway failures` says why %s failed. Mend "
                    "that, and run `aj-gateway rejudge --failed`.",
                    unjudged, one_or_more(unjudged, "submission needs", "submissions need"),
                    one_or_more(unjudged, "it", "they"));
    if (full_ms > FULL_MS)
        finding_add(inquiry->list, WARNING_AFTER(full_ms, FINDING_FULL, NULL),
                    "The pool has been full for %s. More submissions may be queued on the Server, "
                    "which does not say how many. Add a judge, and run `aj-gateway reload`.",
                    in_seconds(full_ms).text);
}

json_object *findings_work_out(const struct monitor *monitor)
{
    struct inquiry inquiry = {.monitor = monitor,
                              .jobs = monitor->jobs,
                              .list = json_new_array(),
                              .now = clock_steady_ms()};

    inquiry.backends = pool_backends(monitor->jobs->pool, &inquiry.backend_count);
    look_at_server(&inquiry);
    look_at_gateway(&inquiry);
    look_at_configuration(&inquiry);
    look_at_backends(&inquiry);
    look_at_jobs(&inquiry);
    return inquiry.list;
}
