#include "gateway/daemon/controls.h"

#include "gateway/config/changes.h"
#include "gateway/daemon/heartbeat.h"
#include "gateway/daemon/publisher.h"
#include "gateway/daemon/supervisor.h"
#include "gateway/redis/command_inbox.h"

static void announce(struct daemon *daemon)
{
    publisher_beat(daemon->publisher);
    daemon->jobs.changed(daemon);
}

/* Only claiming stops. Jobs that are held, or on their way, are judged. */
static void set_paused(struct daemon *daemon, bool paused)
{
    if (intake_is_paused(daemon->intake) != paused)
        log_info(paused ? "paused: no new job is claimed" : "resumed");
    intake_pause(daemon->intake, paused);
    daemon->monitor.is_paused = paused;
    announce(daemon);
}

/* If there is no such backend, a setting holds for one that a reload brings. */
static void set_drains(struct daemon *daemon, json_object *settings)
{
    struct drains drains = {.until = json_new_object()};

    json_object_object_foreach (settings, name, setting) {
        int64_t until = 0;

        json_member_int(setting, "until", &until);
        if (control_drained_backend(name))
            json_set_int(drains.until, control_drained_backend(name), until);
        else if (control_enabled_backend(name))
            string_list_add(&drains.enabled, control_enabled_backend(name));
    }
    pool_drain(daemon->jobs.pool, drains);
    announce(daemon);
}

static void accept_backend(struct daemon *daemon, const char *name)
{
    struct backend *backend = pool_find(daemon->jobs.pool, name);

    if (backend)
        health_accept(backend_health(backend));
}

static struct job *find_unjudged(struct daemon *daemon, const char *job_id, struct error *why)
{
    struct job *job = jobs_find(&daemon->jobs, job_id);

    if (!job)
        error_set(why, "job %s is not held", job_id);
    else if (daemon->jobs.frozen)
        error_set(why, "job %s is being released, since its gateway stops", job_id);
    else if (job->staged.report)
        error_set(why, "job %s has its result, which is being delivered", job_id);
    else
        return job;
    return NULL;
}

/* Takes a job off its backend, and places it afresh. A judge that has stored it keeps it. */
static bool retry_job(struct daemon *daemon, const char *job_id, struct error *why)
{
    return find_unjudged(daemon, job_id, why) &&
           (pool_retry(daemon->jobs.pool, job_id, "an operator asked for another try") ||
            error_set(why, "job %s is still being fetched or prepared", job_id));
}

/* Reports a job to the Server as not judged. `reason` may be NULL. */
static bool fail_job(struct daemon *daemon, const char *job_id, const char *reason,
                     struct error *why)
{
    struct job *job = find_unjudged(daemon, job_id, why);
    struct error failure;

    if (!job)
        return false;
    error_set(&failure, "failed by an operator%s%s", reason ? ": " : "", reason ? reason : "");
    job_fail_for_good(job, failure.text);
    return true;
}

static void explain_problems(const char *path, const struct config_problems *problems,
                             struct buffer *message)
{
    buffer_add_text(message, "nothing was changed:");
    for (size_t i = 0; i < problems->count; i++)
        buffer_printf(message, "\n%s:%d: %s; %s", path, problems->items[i].line,
                      problems->items[i].message, problems->items[i].remedy);
}

static void follow(struct daemon *daemon, const struct config *config)
{
    struct jobs *jobs = &daemon->jobs;

    config_free(jobs->config);
    jobs->config = config_hold(config);
    log_set_level(config->log.level);
    log_set_format(config->log.format);
    web_reconfigure(daemon->web, config);
    pool_reconfigure(jobs->pool, config);
    package_cache_set_limit(jobs->cache, config->cache.max_bytes);
    redis_limit_history(jobs->redis, &config->jobs);
    monitor_reconfigure(&daemon->monitor);
    heartbeat_free(daemon->heartbeat);
    daemon->heartbeat = heartbeat_new(jobs->loop, jobs->session, config);
    announce(daemon);
}

/* Applies all but what needs a restart. */
static bool consider(struct daemon *daemon, struct config *config, struct buffer *message)
{
    struct string_list *postponed = &daemon->monitor.postponed;

    /* The backends were checked against it: one of them may send submissions outside. */
    if (config->runner.external != daemon->config->runner.external) {
        buffer_add_text(message, "nothing was changed: a new runner.external needs a restart");
        return false;
    }
    string_list_clear(postponed);
    changes_needing_restart(daemon->config, config, postponed);
    changes_postpone(daemon->config, config);
    buffer_add_text(message, "reloaded");
    changes_describe_backends(daemon->jobs.config, config, message);
    for (size_t i = 0; i < postponed->count; i++)
        buffer_printf(message, "\nnot applied: a new %s needs a restart", postponed->items[i]);
    follow(daemon, config);
    return true;
}

static bool suits_pool(const struct daemon *daemon, const struct config *config,
                       struct buffer *message)
{
    struct error conflict;
    bool agrees = peers_agree(replicas_peers(daemon->replicas), config, &conflict);

    if (!agrees)
        buffer_printf(message, "nothing was changed: %s", conflict.text);
    return agrees;
}

bool controls_reload(struct daemon *daemon, struct buffer *message)
{
    struct config_problems problems;
    bool is_running = daemon->phase == PHASE_RUNNING; /* one that stops is never ready again */

    if (is_running)
        supervisor_reloading();
    struct config *config = config_load(daemon->config->path, &problems);
    bool reloaded =
        config && suits_pool(daemon, config, message) && consider(daemon, config, message);

    if (!config)
        explain_problems(daemon->config->path, &problems, message);
    log_line(reloaded ? LOG_LEVEL_INFO : LOG_LEVEL_ERROR, "reload: %s", buffer_text(message));
    config_problems_clear(&problems);
    config_free(config);
    if (is_running)
        supervisor_ready();
    return reloaded;
}

struct controls {
    struct daemon *daemon;
    struct inbox *inbox;
    json_object *settings; /* those in force; NULL until they have been read */
};

/* Drains come first, so that no job slips onto a backend in between. */
static void on_settings_read(void *context, json_object *settings)
{
    struct controls *controls = context;
    struct daemon *daemon = controls->daemon;
    json_object *before = controls->settings;
    bool is_paused = json_has(settings, CONTROL_PAUSED);

    if (!json_object_equal(settings, before))
        set_drains(daemon, settings);
    if (!before)
        intake_pause(daemon->intake, false); /* no operator's pause, so the log has no "resumed" */
    if (!before || is_paused != json_has(before, CONTROL_PAUSED))
        set_paused(daemon, is_paused);
    controls->settings = json_object_get(settings);
    json_object_put(before);
}

static bool obey(void *context, const struct operator_command *command, struct buffer *message)
{
    struct daemon *daemon = ((struct controls *)context)->daemon;
    struct error why = {0};
    bool obeyed = true;

    log_info("order from %s: %s%s%s", command->by, command_action_name(command->action),
             *command->target ? " " : "", command->target);

    /* The other commands are settings, which are in force by now. */
    if (command->action == COMMAND_RELOAD)
        obeyed = controls_reload(daemon, message);
    else if (command->action == COMMAND_ENABLE)
        accept_backend(daemon, command->target);
    else if (command->action == COMMAND_RETRY)
        obeyed = retry_job(daemon, command->target, &why);
    else if (command->action == COMMAND_FAIL)
        obeyed = fail_job(daemon, command->target, *command->reason ? command->reason : NULL, &why);
    if (!obeyed)
        buffer_add_text(message, why.text);
    return obeyed;
}

struct controls *controls_new(struct daemon *daemon)
{
    struct controls *controls = xcalloc(1, sizeof *controls);

    intake_pause(daemon->intake, true);
    controls->daemon = daemon;
    controls->inbox =
        inbox_new(&(struct inbox_setup){daemon->jobs.redis, on_settings_read, obey, controls});
    return controls;
}

void controls_free(struct controls *controls)
{
    inbox_free(controls->inbox);
    json_object_put(controls->settings);
    free(controls);
}

void controls_catch_up(struct controls *controls)
{
    inbox_collect(controls->inbox);
}
