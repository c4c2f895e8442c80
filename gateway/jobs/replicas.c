#include "gateway/jobs/replicas.h"

#include "gateway/jobs/history.h"
#include "gateway/jobs/keeping.h"
#include "gateway/jobs/life.h"
#include "gateway/jobs/recovery.h"
#include "gateway/jobs/sharing.h"
#include "protocol/base/text.h"

#define SWEEP_MS (30 * SECOND_MS) /* between looks for orphans when nothing calls for one */

/* A job that no replica can judge must come to rest, so that its patience runs out. */
#define MAX_HAND_OVERS 8
#define HAND_OVER_AGAIN_MS (30 * SECOND_MS)

struct replicas {
    struct jobs *jobs;
    struct renewal *renewal;
    json_object *offers;
    json_object *first_beats; /* of the first roll call since rejoining; NULL before it */
    char *departures;
    int64_t steady_at; /* until then a silent replica may only be reconnecting, like this one */
    int64_t sweep_at;
    struct call *recovery;
    bool has_asked; /* for the jobs from before this start */
    bool has_recovered;
};

static bool is_set(json_object *offer, const char *flag)
{
    bool value = false;

    return json_member_bool(offer, flag, &value) && value;
}

static bool lists(json_object *offer, const char *list, const char *text)
{
    json_object *array = json_member(offer, list, json_type_array);

    for (size_t i = 0; array && i < json_object_array_length(array); i++)
        if (text_equal(json_object_get_string(json_object_array_get_idx(array, i)), text))
            return true;
    return false;
}

json_object *replicas_write_offer(const struct replicas *replicas, bool claims, bool stays)
{
    json_object *offer = json_new_object();
    struct string_list types = {0}, names = {0};
    size_t count;
    const struct member *const *members = pool_members(replicas->jobs->pool, &count);

    pool_list_types(replicas->jobs->pool, &types);
    for (size_t i = 0; i < count; i++) {
        if (members[i]->health == HEALTH_UP && !members[i]->is_drained) {
            string_list_add(&names, members[i]->config->name);
            string_list_add(&names, members[i]->config->group);
        }
    }
    json_set_bool(offer, "claims", claims && types.count);
    json_set_bool(offer, "stays", stays);
    json_set(offer, "types", json_new_strings(&types));
    json_set(offer, "judges", json_new_strings(&names));
    string_list_clear(&types);
    string_list_clear(&names);
    return offer;
}

void replicas_list_types(const struct replicas *replicas, struct string_list *types)
{
    json_object_object_foreach (replicas->offers, id, offer) {
        json_object *theirs = json_member(offer, "types", json_type_array);

        (void)id;
        for (size_t i = 0; theirs && i < json_object_array_length(theirs); i++) {
            const char *type = json_object_get_string(json_object_array_get_idx(theirs, i));

            if (type && !string_list_has(types, type))
                string_list_add(types, type);
        }
    }
}

static void hand_over(struct job *job, const char *heir, const char *why)
{
    struct redis *redis = job->jobs->redis;
    json_object *facts = json_new_object();
    struct error note;

    job_stop_work(job);
    error_set(&note, "handed to the replica %s, since %s", heir, why);
    json_set_string(facts, "handedBy", redis->setup.instance_id);
    job_note(job, note.text, facts);
    json_object_put(facts);
    records_hand_over(redis, job->id, heir);
    job_free(job);
}

static bool can_judge(json_object *offer, const struct demand *demand)
{
    const char *judge = demand->backend ? demand->backend : demand->judge;

    return is_set(offer, "stays") && lists(offer, "types", demand->problem_type) &&
           (!judge || lists(offer, "judges", judge));
}

static void offer_stranded(void *context, const struct work *work)
{
    struct replicas *replicas = context;
    struct job *job = life_find_id(replicas->jobs, work->job_id);
    int64_t now = clock_wall_ms();
    const char *heir = NULL;
    int64_t longest_ago = INT64_MAX, count;

    if (!job ||
        now - history_last_handed(&job->history, replicas->jobs->redis->setup.instance_id, &count) <
            HAND_OVER_AGAIN_MS ||
        count >= MAX_HAND_OVERS)
        return;
    json_object_object_foreach (replicas->offers, id, offer) {
        int64_t had_it_at = history_last_handed(&job->history, id, &count);

        if (can_judge(offer, &work->demand) && had_it_at < longest_ago) {
            heir = id;
            longest_ago = had_it_at;
        }
    }
    if (heir)
        hand_over(job, heir, "no backend here can take it");
}

bool replicas_inherit_all(struct replicas *replicas)
{
    struct jobs *jobs = replicas->jobs;
    struct string_list heirs = {0};
    struct job *job, *next;
    size_t dealt = 0;

    json_object_object_foreach (replicas->offers, id, offer)
        if (is_set(offer, "stays"))
            string_list_add(&heirs, id);
    bool has_heirs = heirs.count && redis_is_open(jobs->redis);
    if (has_heirs)
        HASH_ITER (hh, jobs->held, job, next)
            hand_over(job, heirs.items[dealt++ % heirs.count], "this gateway stops");
    string_list_clear(&heirs);
    return has_heirs;
}

static void on_recovered(void *context, bool complete, size_t resumed)
{
    struct replicas *replicas = context;
    struct jobs *jobs = replicas->jobs;

    replicas->recovery = NULL;
    replicas->has_recovered |= complete;
    if (resumed && !jobs->frozen)
        renewal_renew_now(replicas->renewal);
    jobs->changed(jobs->context);
}

static void sweep(struct replicas *replicas)
{
    struct jobs *jobs = replicas->jobs;
    bool is_steady = clock_steady_ms() >= replicas->steady_at;

    if (replicas->recovery || jobs->frozen)
        return;
    replicas->sweep_at = is_steady ? clock_steady_ms() + SWEEP_MS : replicas->steady_at;
    sharing_count_slots(jobs, is_steady);
    replicas->recovery = recovery_start(
        jobs, (struct adoption){.has_restarted = !replicas->has_asked, .takes_orphans = is_steady},
        on_recovered, replicas);
    replicas->has_asked = true;
}

/* Keeps those that have not been heard from again, and says whether there are any. */
static bool add_awaited(const struct replicas *replicas, json_object *offers)
{
    bool any = false;

    json_object_object_foreach (replicas->offers, id, offer) {
        if (!json_has(offers, id)) {
            json_set(offers, id, json_object_get(offer));
            any = true;
        }
    }
    return any;
}

/* After a failover, or a restart from older data, Redis can list a replica and lack its latest
 * slots. A replica writes them back before it beats, so only a new beat shows that they are in. */
static bool lists_a_silent_one(struct replicas *replicas, json_object *beats)
{
    if (!replicas->first_beats)
        replicas->first_beats = json_object_get(beats);
    json_object_object_foreach (beats, id, beat)
        if (text_equal(json_object_get_string(beat), json_member_string(replicas->first_beats, id)))
            return true;
    return false;
}

void replicas_hear(struct replicas *replicas, const struct roll_call *roll_call)
{
    struct jobs *jobs = replicas->jobs;
    struct sharing *sharing = &jobs->sharing;
    json_object *offers = json_object_get(roll_call->offers);
    bool is_steady = clock_steady_ms() >= replicas->steady_at;
    bool misses_one = !is_steady && add_awaited(replicas, offers);
    bool is_waiting = (!is_steady && lists_a_silent_one(replicas, roll_call->beats)) || misses_one;
    bool has_changed = !json_object_equal(offers, replicas->offers);

    json_object_put(replicas->offers);
    replicas->offers = offers;
    sharing->is_counted = !is_waiting;
    sharing->is_alone = json_object_object_length(offers) == 0;
    sharing->arbiter.replicas = 1;
    json_object_object_foreach (offers, id, offer) {
        (void)id;
        sharing->arbiter.replicas += is_set(offer, "claims");
    }

    if (!text_equal(roll_call->departures, replicas->departures))
        replicas->sweep_at = 0;
    text_replace(&replicas->departures, roll_call->departures);
    if (clock_steady_ms() >= replicas->sweep_at)
        sweep(replicas);
    if (!sharing->is_alone && !is_waiting)
        pool_visit_stranded(jobs->pool, offer_stranded, replicas);
    if (has_changed || is_waiting) /* which leads to an early beat, and so to the next roll call */
        jobs->changed(jobs->context);
}

void replicas_rejoin(struct replicas *replicas)
{
    struct jobs *jobs = replicas->jobs;

    if (replicas->has_asked)
        replicas->steady_at = clock_steady_ms() + PRESENCE_LIFETIME_MS;
    jobs->sharing.arbiter.rejoined_at = clock_steady_ms();
    replicas->sweep_at = 0;
    json_object_put(replicas->first_beats);
    replicas->first_beats = NULL;
    jobs->sharing.is_counted = jobs->sharing.is_alone;
    life_write_back(jobs);
    sharing_count_slots(jobs, false);
    if (jobs->held && !jobs->frozen)
        renewal_renew_now(replicas->renewal);
}

bool replicas_have_recovered(const struct replicas *replicas)
{
    return replicas->has_recovered;
}

struct replicas *replicas_new(struct jobs *jobs, struct renewal *renewal)
{
    struct replicas *replicas = xcalloc(1, sizeof *replicas);

    *replicas = (struct replicas){.jobs = jobs, .renewal = renewal, .offers = json_new_object()};
    return replicas;
}

void replicas_free(struct replicas *replicas)
{
    call_cancel(&replicas->recovery);
    json_object_put(replicas->offers);
    json_object_put(replicas->first_beats);
    free(replicas->departures);
    free(replicas);
}
