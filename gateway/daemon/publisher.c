#include "gateway/daemon/publisher.h"

#include <unistd.h>
#include <utlist.h>

#include "gateway/ledger/presence.h"

#define DELAY_MS 50 /* gathers the changes of a busy moment into one write */

struct publisher {
    const struct jobs *jobs;
    int64_t started_at;
    uint64_t *versions; /* of each backend, as last written */
    struct timer *beat;
    struct timer *delay;
    bool left;
};

static void publish_instance(const struct publisher *publisher)
{
    const struct jobs *jobs = publisher->jobs;
    json_object *fields = json_new_object();
    char host[256] = "";

    gethostname(host, sizeof host - 1);
    json_set_string(fields, "id", jobs->ledger->setup.instance_id);
    json_set_string(fields, "name", jobs->config->runner.name);
    json_set_string(fields, "version", AJ_VERSION);
    json_set_string(fields, "host", host);
    json_set_int(fields, "pid", getpid());
    json_set_string(fields, "server", jobs->config->server.url);
    json_set_string(fields, "session", session_state_name(session_state(jobs->session)));
    json_set_int(fields, "startedAt", publisher->started_at);
    json_set_int(fields, "beatAt", clock_wall_ms());
    for (enum job_state state = 0; state < JOB_RELEASED; state++)
        json_set_int(fields, job_state_name(state), jobs->counts[state]);
    presence_beat(jobs->ledger, fields);
    json_object_put(fields);
}

static void publish_backend(struct ledger *ledger, const struct member *member)
{
    const struct backend_config *config = member->config;
    json_object *fields = json_new_object();
    struct string_list holders = {0};
    const struct slot *slot;

    json_set_string(fields, "name", config->name);
    json_set_string(fields, "adapter", config->adapter->name);
    json_set_string(fields, "group", config->group);
    json_set_int(fields, "priority", config->priority);
    json_set_string(fields, "state", member_state_name(member));
    json_set_int(fields, "slots", config->slots);
    json_set_int(fields, "results", member->results);
    json_set_int(fields, "failures", member->failures);
    json_set_string(fields, "lastError", member->last_error.text);
    json_set_int(fields, "lastErrorAt", member->last_error_at);
    DL_FOREACH (member->slots, slot)
        string_list_add(&holders, slot->holder);
    presence_save_backend(ledger, config->name, fields, &holders);
    string_list_clear(&holders);
    json_object_put(fields);
}

static void publish(struct publisher *publisher, bool unchanged_too)
{
    struct ledger *ledger = publisher->jobs->ledger;
    size_t count;
    const struct member *members = pool_members(publisher->jobs->pool, &count);

    if (publisher->left || !ledger_is_open(ledger))
        return;
    publish_instance(publisher);
    for (size_t i = 0; i < count; i++) {
        if (unchanged_too || publisher->versions[i] != members[i].version)
            publish_backend(ledger, &members[i]);
        publisher->versions[i] = members[i].version;
    }
}

void publisher_beat(struct publisher *publisher)
{
    publish(publisher, true);
    timer_set(publisher->beat, PRESENCE_BEAT_MS);
}

static void on_beat(void *publisher)
{
    publisher_beat(publisher);
}

static void on_delay(void *publisher)
{
    publish(publisher, false);
}

void publisher_note_change(struct publisher *publisher)
{
    timer_ensure(publisher->delay, DELAY_MS);
}

void publisher_leave(struct publisher *publisher)
{
    publisher->left = true;
    if (ledger_is_open(publisher->jobs->ledger))
        presence_leave(publisher->jobs->ledger);
}

struct publisher *publisher_new(const struct jobs *jobs)
{
    struct publisher *publisher = xcalloc(1, sizeof *publisher);

    publisher->jobs = jobs;
    publisher->started_at = clock_wall_ms();
    publisher->versions = xcalloc(jobs->config->backend_count, sizeof *publisher->versions);
    publisher->beat = timer_new(jobs->loop, on_beat, publisher);
    publisher->delay = timer_new(jobs->loop, on_delay, publisher);
    return publisher;
}

void publisher_free(struct publisher *publisher)
{
    timer_free(publisher->beat);
    timer_free(publisher->delay);
    free(publisher->versions);
    free(publisher);
}
