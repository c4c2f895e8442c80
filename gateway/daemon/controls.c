#include "gateway/daemon/controls.h"

#include "gateway/config/changes.h"
#include "gateway/daemon/greeter.h"
#include "gateway/daemon/publisher.h"
#include "gateway/daemon/supervisor.h"
#include "gateway/jobs/life.h"
#include "gateway/jobs/staging.h"

static void announce(struct daemon *daemon)
{
    publisher_beat(daemon->publisher);
    daemon->jobs.changed(daemon);
}

void controls_pause(struct daemon *daemon, bool paused)
{
    if (intake_is_paused(daemon->intake) != paused)
        log_info(paused ? "paused: no new job is claimed" : "resumed");
    intake_pause(daemon->intake, paused);
    web_note_pause(daemon->web, paused);
    announce(daemon);
}

void controls_drain(struct daemon *daemon, const char *backend, bool drained)
{
    pool_drain(daemon->jobs.pool, backend, drained);
    announce(daemon);
}

static struct job *find_unjudged(struct daemon *daemon, const char *job_id, struct error *why)
{
    struct job *job = life_find_id(&daemon->jobs, job_id);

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

bool controls_retry(struct daemon *daemon, const char *job_id, struct error *why)
{
    return find_unjudged(daemon, job_id, why) &&
           (pool_retry(daemon->jobs.pool, job_id, "an operator asked for another try") ||
            error_set(why, "job %s is still being fetched or prepared", job_id));
}

bool controls_fail(struct daemon *daemon, const char *job_id, const char *reason, struct error *why)
{
    struct job *job = find_unjudged(daemon, job_id, why);
    struct error failure;

    if (!job)
        return false;
    error_set(&failure, "failed by an operator%s%s", reason ? ": " : "", reason ? reason : "");
    staging_fail(job, failure.text);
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
    cache_set_limit(jobs->cache, config->cache.max_bytes);
    jobs->redis->history_ms = config->jobs.history_ms;
    greeter_free(daemon->greeter);
    daemon->greeter = greeter_new(jobs->loop, jobs->session, config);
    announce(daemon);
}

static bool consider(struct daemon *daemon, const struct config *config, struct buffer *message)
{
    struct string_list keys = {0};

    changes_needing_restart(daemon->config, config, &keys);
    bool can_follow = keys.count == 0;
    if (can_follow) {
        buffer_add_text(message, "reloaded");
        changes_describe_backends(daemon->jobs.config, config, message);
        follow(daemon, config);
    } else {
        char *list = string_list_join(&keys, ", ");

        buffer_printf(message, "nothing was changed: a new %s needs a restart", list);
        free(list);
    }
    string_list_clear(&keys);
    return can_follow;
}

bool controls_reload(struct daemon *daemon, struct buffer *message)
{
    struct config_problems problems;
    bool is_running = daemon->phase == PHASE_RUNNING; /* one that stops is never ready again */

    if (is_running)
        supervisor_reloading();
    struct config *config = config_load(daemon->config->path, &problems);
    bool reloaded = config && consider(daemon, config, message);

    if (!config)
        explain_problems(daemon->config->path, &problems, message);
    log_line(reloaded ? LOG_LEVEL_INFO : LOG_LEVEL_ERROR, "reload: %s", buffer_text(message));
    config_problems_clear(&problems);
    config_free(config);
    if (is_running)
        supervisor_ready();
    return reloaded;
}
