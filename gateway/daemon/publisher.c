#include "gateway/daemon/publisher.h"

#include <string.h>
#include <unistd.h>

#include "gateway/config/hours.h"
#include "gateway/jobs/trials.h"
#include "gateway/monitor/findings.h"
#include "gateway/monitor/meter.h"
#include "protocol/base/text.h"

#define MAX_COMPILER_BYTES 200
#define DELAY_MS 50 /* gathers the changes of a busy moment into one write */

/* After so long without a beat, this gateway may have been taken for dead. */
#define STALL_MS (PRESENCE_LIFETIME_MS - SECOND_MS)

struct published {
    uint64_t version;
    int64_t speed_changes;
};

struct publisher {
    struct daemon *daemon;
    struct presence_listener listener;
    int64_t started_at;
    int64_t beat_at;          /* steady time */
    struct string_list names; /* of the backends, as last written */
    char *joined_names;
    struct published *published; /* for each of them */
    uint64_t pool_version;
    struct timer *beat;
    struct timer *delay;
    char *departures;
    bool has_lost_replica; /* whose share is still in the backends' records */
    bool left;
};

/* What happens to the records of the backends that have not changed. */
enum unchanged {
    LEAVE_UNCHANGED,
    PROLONG_UNCHANGED,
    WRITE_UNCHANGED,
};

static void publish_instance(struct publisher *publisher, const char *prolonged)
{
    const struct daemon *daemon = publisher->daemon;
    const struct jobs *jobs = &daemon->jobs;
    bool stays = daemon->phase == PHASE_RUNNING;
    bool claims = stays && session_state(jobs->session) == SESSION_READY;
    json_object *offer = replicas_write_offer(daemon->replicas, claims, stays);
    json_object *fields = json_new_object();
    json_object *trial = trials_describe(daemon->trials);
    json_object *findings = findings_work_out(&daemon->monitor);
    int64_t full_ms = meter_full_ms(daemon->monitor.meter);

    json_set_string(fields, "id", daemon->state.instance_id);
    json_set_string(fields, "name", daemon->config->runner.name);
    json_set_string(fields, "version", AJ_VERSION);
    json_set_string(fields, "host", daemon->monitor.host);
    json_set_int(fields, "pid", getpid());
    json_set_string(fields, "server", daemon->config->server.url);
    json_set_string(fields, "namespace", daemon->config->redis.namespace);
    json_set_string(fields, "pool", daemon->config->pool.name ? daemon->config->pool.name : "");
    json_set_int(fields, "priority", jobs->config->pool.priority);
    json_set_int(fields, "maxSlots", jobs->config->pool.max_slots);
    json_set_string(fields, "session", session_state_name(session_state(jobs->session)));
    json_set_int(fields, "paused", intake_is_paused(daemon->intake));
    json_set_int(fields, "claiming", !intake_is_idle(daemon->intake));
    json_set_string(fields, "trial", trial ? json_print(trial) : "");
    json_set_int(fields, "startedAt", publisher->started_at);
    json_set_int(fields, "fullSince", full_ms ? clock_wall_ms() - full_ms : 0);
    json_set_string(fields, "findings", json_print(findings));
    json_set_int(fields, "beatAt", clock_wall_ms());
    for (enum job_state state = 0; state < JOB_RELEASED; state++)
        json_set_int(fields, job_state_name(state), jobs->counts[state]);
    presence_beat(jobs->redis, fields, offer, prolonged, &publisher->listener);
    json_object_put(fields);
    json_object_put(findings);
    json_object_put(offer);
    json_object_put(trial);
}

/* Those that it could take now, each with its compiler, or "" where the judge does not say. */
static json_object *describe_languages(const struct backend *backend)
{
    const struct backend_context *context = backend_context(backend);
    const struct health *health = backend_health(backend);
    json_object *languages = json_new_object();

    for (size_t i = 0; health_takes_work(health) && i < context->config->language_count; i++) {
        const struct backend_language *language = &context->languages[i];
        enum language_state state = health_of_language(health, language);

        if (!judge_offers(context->judge, language) || state == LANGUAGE_BROKEN ||
            state == LANGUAGE_DUE)
            continue;
        const char *compiler = judge_compiler(context->judge, language);
        char *name = text_clean(compiler, strlen(compiler), MAX_COMPILER_BYTES);

        json_set_string(languages, language->id, name);
        free(name);
    }
    return languages;
}

static int64_t end_of_hours(const struct backend *backend)
{
    const struct hours *hours = backend_config(backend)->hours;
    int64_t now = clock_wall_ms();

    return hours && hours_include(hours, now) ? hours_next_change(hours, now) : 0;
}

static void publish_backend(struct publisher *publisher, const struct backend *backend)
{
    const struct backend_config *config = backend_config(backend);
    json_object *fields = json_new_object(), *own_state = json_new_object();
    json_object *languages = describe_languages(backend);

    json_set_string(fields, "name", config->name);
    json_set_string(fields, "adapter", config->adapter->name);
    json_set_string(fields, "group", config->group);
    json_set_int(fields, "priority", config->priority);
    json_set_int(fields, "drained", backend_is_drained(backend));
    json_set_int(fields, "addedDrained", config->drained);
    json_set_int(fields, "offHours", backend_context(backend)->is_off_hours);
    json_set_int(fields, "absentUntil", backend_absent_until(backend));
    json_set_int(fields, "hoursEndAt", end_of_hours(backend));
    json_set_int(fields, "isShadow", config->shadow);
    json_set_int(own_state, "sick", backend_status(backend)->sickness.is_sick);
    json_set_string(own_state, "state", health_state_name(backend_health(backend)));
    json_set_int(own_state, "slots", config->slots);
    json_set_int(own_state, "capacity", backend_capacity(backend));
    json_set_int(own_state, "results", backend_status(backend)->results);
    json_set_int(own_state, "failures", backend_status(backend)->failures);
    json_set_string(own_state, "lastError", backend_status(backend)->last_error.text);
    json_set_int(own_state, "lastErrorAt", backend_status(backend)->last_error_at);
    json_set_string(own_state, "languages", json_print(languages));
    json_set_int(own_state, "quietMs", judge_quiet_ms(backend_judge(backend)));
    presence_save_backend(publisher->daemon->jobs.redis, config->name, fields, own_state);
    json_object_put(fields);
    json_object_put(own_state);
    json_object_put(languages);
}

static void follow_backend_list(struct publisher *publisher, const struct backend *const *backends,
                                size_t count)
{
    struct string_list names = {0};

    for (size_t i = 0; i < count; i++)
        string_list_add(&names, backend_config(backends[i])->name);
    if (!string_list_equal(&names, &publisher->names))
        for (size_t i = 0; i < publisher->names.count; i++)
            if (!string_list_has(&names, publisher->names.items[i]))
                presence_save_backend(publisher->daemon->jobs.redis, publisher->names.items[i],
                                      NULL, NULL);
    string_list_clear(&publisher->names);
    publisher->names = names;
    free(publisher->joined_names);
    publisher->joined_names = string_list_join(&names, " ");
    publisher->published = xreallocarray(publisher->published, count, sizeof *publisher->published);
}

static void publish(struct publisher *publisher, enum unchanged unchanged)
{
    const struct jobs *jobs = &publisher->daemon->jobs;
    size_t count;
    const struct backend *const *backends = pool_backends(jobs->pool, &count);

    if (publisher->left || !redis_is_open(jobs->redis))
        return;
    /* A reload is followed by a beat, and so is an outage of Redis. */
    if (unchanged == WRITE_UNCHANGED) {
        follow_backend_list(publisher, backends, count);
        publisher->has_lost_replica = false;
    }
    publish_instance(publisher, unchanged == LEAVE_UNCHANGED ? NULL : publisher->joined_names);
    if (unchanged != WRITE_UNCHANGED && publisher->pool_version == pool_version(jobs->pool))
        return;
    publisher->pool_version = pool_version(jobs->pool);
    for (size_t i = 0; i < count; i++) {
        const struct speed *speed = &backend_status(backends[i])->sickness.speed;
        struct published *published = &publisher->published[i];

        if (unchanged == WRITE_UNCHANGED || published->version != backend_version(backends[i]))
            publish_backend(publisher, backends[i]);
        if (speed->language && !speed->baseline.is_estimate &&
            (unchanged == WRITE_UNCHANGED || published->speed_changes != speed->changes))
            presence_save_baseline(jobs->redis, backend_config(backends[i])->name, &speed->baseline,
                                   &publisher->listener);
        *published = (struct published){backend_version(backends[i]), speed->changes};
    }
}

/* Any beat may be the first after a freeze, and would hide it from the later ones. */
static void beat(struct publisher *publisher, enum unchanged unchanged)
{
    struct daemon *daemon = publisher->daemon;
    int64_t gap_ms = clock_steady_ms() - publisher->beat_at;

    publisher->beat_at += gap_ms;
    if (gap_ms > STALL_MS && daemon->config->redis.url && !publisher->left) {
        log_warning("this gateway stood still for %s, so a replica may have its jobs",
                    clock_format_duration(gap_ms - PRESENCE_BEAT_MS).text);
        /* Without a replica, the runs are most likely still ours. If not, Redis says so next. */
        pool_interrupt(daemon->jobs.pool, replicas_share_with_nobody(daemon->replicas),
                       "the gateway stood still");
        if (redis_is_open(daemon->jobs.redis))
            replicas_rejoin(daemon->replicas);
    }
    publish(publisher, gap_ms > STALL_MS ? WRITE_UNCHANGED : unchanged);
    timer_set_aligned(publisher->beat, PRESENCE_BEAT_MS);
}

void publisher_beat(struct publisher *publisher)
{
    beat(publisher, WRITE_UNCHANGED);
}

/* It is urgent, so after a freeze it runs before anything can be sent to a judge. */
static void on_beat(void *context)
{
    struct publisher *publisher = context;

    beat(publisher, publisher->has_lost_replica ? WRITE_UNCHANGED : PROLONG_UNCHANGED);
}

static void on_delay(void *publisher)
{
    publish(publisher, LEAVE_UNCHANGED);
}

static void on_beat_answered(void *context, const struct beat_answer *beat_answer)
{
    struct publisher *publisher = context;
    const struct redis_setup *setup = &publisher->daemon->jobs.redis->setup;
    struct error conflict;

    publisher->has_lost_replica |= !text_equal(beat_answer->departures, publisher->departures);
    text_replace(&publisher->departures, beat_answer->departures);
    if (!publisher->left && !replicas_hear(publisher->daemon->replicas, beat_answer, &conflict))
        setup->refused(setup->context, conflict.text);
}

static void on_must_be_quiet(void *context, const char *backend, int64_t ms)
{
    pool_keep_quiet(((struct publisher *)context)->daemon->jobs.pool, backend, ms);
}

static void on_baseline_kept(void *context, const char *name, const struct baseline *baseline)
{
    struct publisher *publisher = context;
    struct backend *backend =
        publisher->left ? NULL : pool_find(publisher->daemon->jobs.pool, name);

    if (backend)
        health_restore_baseline(backend_health(backend), baseline);
}

void publisher_note_change(struct publisher *publisher)
{
    timer_ensure(publisher->delay, DELAY_MS);
}

void publisher_leave(struct publisher *publisher)
{
    publisher->left = true;
    if (redis_is_open(publisher->daemon->jobs.redis))
        presence_leave(publisher->daemon->jobs.redis);
}

struct publisher *publisher_new(struct daemon *daemon)
{
    struct publisher *publisher = xcalloc(1, sizeof *publisher);

    publisher->daemon = daemon;
    publisher->listener =
        (struct presence_listener){on_beat_answered, on_must_be_quiet, on_baseline_kept, publisher};
    publisher->started_at = clock_wall_ms();
    publisher->departures = xstrdup("0");
    publisher->beat_at = clock_steady_ms();
    publisher->beat = timer_new(daemon->jobs.loop, on_beat, publisher);
    timer_make_urgent(publisher->beat);
    timer_set(publisher->beat, PRESENCE_BEAT_MS); /* or a wait for Redis would look like a freeze */
    publisher->delay = timer_new(daemon->jobs.loop, on_delay, publisher);
    return publisher;
}

void publisher_free(struct publisher *publisher)
{
    timer_free(publisher->beat);
    timer_free(publisher->delay);
    string_list_clear(&publisher->names);
    free(publisher->joined_names);
    free(publisher->departures);
    free(publisher->published);
    free(publisher);
}
