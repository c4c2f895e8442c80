/* The state folder, the key, the listener and Redis are opened, and the parts are put together.
 * After any change, review() offers the problem types and claims. A signal starts the phases of a
 * stop.
 *
 * When something goes wrong:
 * - Without the Server or Redis the daemon still starts, and waits for them.
 * - A revoked key, or a namespace that another gateway is using, ends it with a failure. */
#include "gateway/daemon/daemon.h"

#include <malloc.h>
#include <signal.h>
#include <utlist.h>

#include "gateway/daemon/controls.h"
#include "gateway/daemon/heartbeat.h"
#include "gateway/daemon/publisher.h"
#include "gateway/daemon/supervisor.h"
#include "gateway/jobs/job.h"
#include "gateway/jobs/shadow.h"
#include "gateway/jobs/trials.h"
#include "protocol/base/stop_signals.h"

#define RELEASE_MS (5 * SECOND_MS)
#define FLUSH_MS (2 * SECOND_MS)
#define FLUSH_POLL_MS 5
#define TRIM_MS SECOND_MS        /* after the last job that has ended */
#define AFTER_GRACE_MS MINUTE_MS /* ample for the later phases, and to stop the private Redis */

static void on_change(void *context)
{
    struct daemon *daemon = context;

    timer_ensure(daemon->review, 0);
}

static void on_job_moved(void *context, const struct job *job)
{
    struct daemon *daemon = context;

    monitor_note_move(&daemon->monitor, job);
    web_note_move(daemon->web, job);
    if (job_has_ended(job))
        timer_set(daemon->trim, TRIM_MS);
}

/* Otherwise the process would keep the memory of its busiest moment for good. */
static void trim_memory(void *context)
{
    (void)context;
    malloc_trim(0);
}

static void flush(void *context)
{
    struct daemon *daemon = context;

    if (daemon->phase == PHASE_FLUSHING)
        return;
    daemon->phase = PHASE_FLUSHING;
    daemon->jobs.frozen = true;
    intake_stop(daemon->intake);
    monitor_flush(&daemon->monitor);
    publisher_leave(daemon->publisher);
    timer_set(daemon->deadline, FLUSH_MS);
    on_change(daemon);
}

static void end_phase(void *context)
{
    struct daemon *daemon = context;
    int64_t grace_ms = daemon->jobs.config->jobs.stop_grace_ms;
    unsigned held = HASH_COUNT(daemon->jobs.held);

    if (daemon->phase == PHASE_RUNNING) {
        log_info("stopping; jobs held: %u, with %s to finish", held,
                 clock_format_duration(grace_ms).text);
        supervisor_stopping(grace_ms + AFTER_GRACE_MS);
        daemon->phase = PHASE_FINISHING;
        daemon->monitor.is_stopping = true;
        intake_stop(daemon->intake);
        publisher_beat(daemon->publisher); /* so that no replica counts on this one */
        timer_set(daemon->deadline, grace_ms);
        on_change(daemon);
    } else if (daemon->phase == PHASE_FINISHING && !intake_is_idle(daemon->intake)) {
        daemon->phase = PHASE_SETTLING;
        timer_set(daemon->deadline, RELEASE_MS);
    } else if (daemon->phase < PHASE_RELEASING && held &&
               !replicas_hand_over_all(daemon->replicas)) {
        daemon->phase = PHASE_RELEASING;
        timer_set(daemon->deadline, RELEASE_MS);
        renewal_release_all(daemon->renewal, flush, daemon);
    } else if (daemon->phase != PHASE_FLUSHING) {
        flush(daemon);
    } else {
        loop_stop(daemon->jobs.loop);
    }
}

static void give_up(void *context, const char *why)
{
    struct daemon *daemon = context;

    if (!daemon->failed)
        log_error("%s", why);
    daemon->failed = true;
    flush(daemon);
}

static void report_revocation(struct daemon *daemon)
{
    struct error why;

    error_set(&why,
              "the Server has revoked this Runner's key, which is permanent, so a new key is "
              "needed: move %s away, start again, and have the new key approved",
              daemon->config->runner.key_path);
    give_up(daemon, why.text);
}

static void offer_and_claim(struct daemon *daemon)
{
    struct string_list types = {0};

    /* A type without a backend is withdrawn, so that its jobs wait on the Server. */
    pool_list_types(daemon->jobs.pool, &types);
    replicas_list_types(daemon->replicas, &types);
    session_offer(daemon->jobs.session, &types);
    string_list_clear(&types);
    if (replicas_have_recovered(daemon->replicas))
        intake_consider(daemon->intake);
}

/* Runs once after any number of changes to the session, the pool, Redis or the jobs. */
static void review(void *context)
{
    struct daemon *daemon = context;
    struct jobs *jobs = &daemon->jobs;
    bool is_done = !jobs->held && trials_are_idle(daemon->trials);

    publisher_note_change(daemon->publisher);
    if (session_state(jobs->session) == SESSION_REVOKED)
        report_revocation(daemon);

    if (daemon->phase == PHASE_RUNNING)
        offer_and_claim(daemon);
    else if (intake_is_idle(daemon->intake) &&
             (daemon->phase == PHASE_SETTLING || (daemon->phase == PHASE_FINISHING && is_done)))
        end_phase(daemon);
    else if (daemon->phase == PHASE_FLUSHING && redis_is_settled(jobs->redis))
        loop_stop(jobs->loop);
    else if (daemon->phase == PHASE_FLUSHING)
        timer_set(daemon->review, FLUSH_POLL_MS);
    pool_expect_work(jobs->pool, intake_expects_jobs(daemon->intake));
}

static void on_redis_opened(void *context)
{
    struct daemon *daemon = context;

    controls_catch_up(daemon->controls); /* first, so that recovered jobs find the drains */
    replicas_rejoin(daemon->replicas);
    publisher_beat(daemon->publisher);
    on_change(daemon);
}

static void on_hangup(void *context)
{
    struct buffer message = {0};

    controls_reload(context, &message);
    buffer_clear(&message);
}

static void on_redis_lost(void *context)
{
    struct daemon *daemon = context;

    intake_close_long_poll(daemon->intake);
    jobs_go_on_unsaved(&daemon->jobs);
}

static struct session *open_session(struct daemon *daemon)
{
    const struct config *config = daemon->config;
    struct string_list types = {0};

    pool_list_types(daemon->jobs.pool, &types);
    struct session *session = session_new(&(struct session_setup){
        .server = {daemon->jobs.loop,
                   config->server.url,
                   {config->server.ca_file, config->server.proxy}},
        .identity = &daemon->identity,
        .registration = {config->runner.name, config->runner.external, &config->runner.tags,
                         &types},
        .changed = on_change,
        .context = daemon,
    });
    string_list_clear(&types);
    return session;
}

static void assemble(struct daemon *daemon)
{
    const struct config *config = daemon->config;
    struct jobs *jobs = &daemon->jobs;

    daemon->review = timer_new(jobs->loop, review, daemon);
    daemon->trim = timer_new(jobs->loop, trim_memory, NULL);
    daemon->deadline = timer_new(jobs->loop, end_phase, daemon);
    jobs->config = config_hold(config);
    jobs->work_folder = daemon->state.work_folder;
    daemon->workspace = (struct workspace){.work_folder = daemon->state.work_folder,
                                           .cache_folder = daemon->state.cache_folder};
    jobs->workspace = &daemon->workspace;
    jobs->changed = on_change;
    jobs->moved = on_job_moved;
    jobs->context = daemon;
    daemon->renewal = renewal_new(jobs);
    daemon->replicas = replicas_new(jobs, daemon->renewal);
    jobs->pool = pool_new(&(struct pool_setup){.loop = jobs->loop,
                                               .config = config,
                                               .arbiter = replicas_arbiter(daemon->replicas),
                                               .work_folder = jobs->work_folder,
                                               .identity = &daemon->identity,
                                               .awaits_absences = true,
                                               .changed = on_change,
                                               .context = daemon});
    jobs->session = open_session(daemon);
    jobs->cache = package_cache_new(jobs->loop, jobs->session, daemon->state.cache_folder,
                                    jobs->work_folder, config->cache.max_bytes);
    daemon->intake = intake_new(jobs, daemon->renewal);
    daemon->trials = trials_new(jobs, daemon->intake);
    daemon->heartbeat = heartbeat_new(jobs->loop, jobs->session, config);
    daemon->monitor = (struct monitor){.jobs = jobs,
                                       .intake = daemon->intake,
                                       .replicas = daemon->replicas,
                                       .fingerprint = daemon->identity.fingerprint.hex};
    monitor_start(&daemon->monitor);
    daemon->publisher = publisher_new(daemon);
    daemon->controls = controls_new(daemon);
}

static void take_apart(struct daemon *daemon)
{
    struct jobs *jobs = &daemon->jobs;
    struct job *job, *next;

    if (jobs->held)
        log_warning("jobs not released: %u. A restart takes them back from Redis; otherwise the "
                    "Server does when their leases run out",
                    HASH_COUNT(jobs->held));
    web_free(daemon->web);
    controls_free(daemon->controls);
    monitor_destroy(&daemon->monitor);
    HASH_ITER (hh, jobs->held, job, next)
        job_free(job);
    DL_FOREACH_SAFE (jobs->ended, job, next)
        job_free(job);
    shadows_clear(jobs);
    heartbeat_free(daemon->heartbeat);
    trials_free(daemon->trials);
    intake_free(daemon->intake);
    renewal_free(daemon->renewal);
    package_cache_free(jobs->cache);
    session_free(jobs->session);
    pool_free(jobs->pool);
    replicas_free(daemon->replicas);
    redis_free(jobs->redis);
    publisher_free(daemon->publisher);
    config_free(jobs->config);
    json_cache_clear(&jobs->documents);
    timer_free(daemon->deadline);
    timer_free(daemon->trim);
    timer_free(daemon->review);
}

static bool prepare(struct daemon *daemon, struct error *error)
{
    const struct config *config = daemon->config;

    if (!state_dir_open(&daemon->state, config->state_dir, error) ||
        !identity_read_or_create(&daemon->identity, config->runner.key_path, error))
        return false;
    log_info("aj-gateway " AJ_VERSION " starts as \"%s\", instance %s, fingerprint %s",
             config->runner.name, daemon->state.instance_id, daemon->identity.fingerprint.hex);
    if (config->http.listen) {
        daemon->web = web_new(config, &daemon->jobs, &daemon->monitor, error);
        if (!daemon->web)
            return false;
    }
    daemon->jobs.redis =
        redis_new(&(struct redis_setup){.loop = daemon->jobs.loop,
                                        .config = config,
                                        .instance_id = daemon->state.instance_id,
                                        .fingerprint = daemon->identity.fingerprint.hex,
                                        .opened = on_redis_opened,
                                        .lost = on_redis_lost,
                                        .refused = give_up,
                                        .context = daemon},
                  error);
    return daemon->jobs.redis != NULL;
}

bool daemon_run(const struct config *config)
{
    struct daemon daemon = {.config = config, .jobs.loop = loop_new()};
    struct error error;

    signal(SIGHUP, SIG_IGN); /* until there is something to reload */
    daemon.signals = stop_signals_new(daemon.jobs.loop, end_phase, &daemon);
    if (prepare(&daemon, &error)) {
        assemble(&daemon);
        stop_signals_on_hangup(daemon.signals, on_hangup);
        supervisor_ready();
        struct watchdog *watchdog = watchdog_new(daemon.jobs.loop);
        loop_run(daemon.jobs.loop);
        watchdog_free(watchdog);
        take_apart(&daemon);
        log_info("stopped");
    } else {
        log_error("%s", error.text);
        web_free(daemon.web);
        daemon.failed = true;
    }
    stop_signals_free(daemon.signals);
    loop_free(daemon.jobs.loop);
    identity_wipe(&daemon.identity);
    state_dir_close(&daemon.state);
    return !daemon.failed;
}
