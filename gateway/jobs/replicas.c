/* Each heartbeat in Redis answers with the other gateways, and with what each offers. Those of this
 * Runner are its replicas, and the rest of the pool its peers. Slots and turns are shared with both
 * through Redis. At its start a gateway takes up the jobs that Redis says are its own.
 *
 * When something goes wrong:
 * - The jobs of a replica that has stopped beating are adopted, on their old leases.
 * - A job that no backend here can take is handed to a replica that can, and so is every job at a
 *   stop.
 * - While Redis is away, a gateway that had neither grants itself slots. A turn is never granted
 *   without Redis.
 * - Once Redis is back, no slot is given out until every gateway has written its own back. */
#include "gateway/jobs/replicas.h"

#include "gateway/jobs/shadow.h"
#include "gateway/redis/sharing.h"
#include "protocol/base/text.h"

#define SWEEP_MS (30 * SECOND_MS) /* between looks for orphans when nothing calls for one */

/* A job that no replica can judge must come to rest, so that its patience runs out. */
#define MAX_HAND_OVERS 8
#define HAND_OVER_AGAIN_MS (30 * SECOND_MS)

struct replicas {
    struct arbiter arbiter;
    bool is_counted;         /* every gateway's slots are in Redis */
    bool shares_with_nobody; /* when it last looked */
    struct jobs *jobs;
    struct renewal *renewal;
    json_object *offers;      /* of the replicas */
    json_object *peers;       /* their offers */
    json_object *first_beats; /* of the first answer to a beat since rejoining; NULL before it */
    char *departures;
    json_object *judges; /* that this gateway offers, already printed */
    struct string_list types;
    uint64_t offered_version; /* of the pool, for those two */
    int64_t steady_at; /* until then a silent replica may only be reconnecting, like this one */
    int64_t sweep_at;
    struct call *recovery;
    bool has_asked; /* for the jobs from before this start */
    bool has_recovered;
};

/* Slots and turns. */

static const struct decision not_now = {.wait_ms = 50};

struct arbiter_request {
    struct call call;
    struct jobs *jobs;
    char *job_id;
    struct call *asking;
    decision_fn *done;
    void *context;
};

static const struct replicas *replicas_of(const struct arbiter *arbiter)
{
    return (const struct replicas *)arbiter;
}

static void arbiter_request_free(struct call *call)
{
    struct arbiter_request *asked = (struct arbiter_request *)call;

    call_cancel(&asked->asking);
    free(asked->job_id);
    free(asked);
}

static void on_redis_decided(void *context, const struct decision *decision, bool is_foreign)
{
    struct arbiter_request *asked = context;
    struct job *job = is_foreign ? jobs_find(asked->jobs, asked->job_id) : NULL;

    asked->asking = NULL;
    /* The answer to this write drops the job, or has it written back whole. */
    if (job)
        persist_save(job, NULL);
    asked->done(asked->context, decision);
    arbiter_request_free(&asked->call);
}

static struct arbiter_request *arbiter_request_new(struct jobs *jobs, const char *job_id,
                                                   decision_fn *done, void *context)
{
    struct arbiter_request *asked = xcalloc(1, sizeof *asked);

    *asked = (struct arbiter_request){.call = {arbiter_request_free},
                                      .jobs = jobs,
                                      .job_id = xstrdup(job_id),
                                      .done = done,
                                      .context = context};
    return asked;
}

static struct call *take_slot(const struct arbiter *arbiter, const struct slot_request *request,
                              decision_fn *done, void *context)
{
    const struct replicas *replicas = replicas_of(arbiter);
    struct redis *redis = replicas->jobs->redis;

    if (!redis_is_open(redis) && replicas->shares_with_nobody)
        return arbiter_decide(arbiter, (struct decision){.granted = true}, done, context);
    if (!redis_is_open(redis) || !replicas->is_counted)
        return arbiter_decide(arbiter, not_now, done, context);
    struct arbiter_request *asked =
        arbiter_request_new(replicas->jobs, request->job_id, done, context);
    struct slot_request agreed = *request;

    agreed.slots = peers_least_slots(replicas->peers, request->backend, request->slots);
    asked->asking =
        shares_take_slot(redis, &agreed, &replicas->jobs->config->pool, on_redis_decided, asked);
    return &asked->call;
}

static void free_slot(const struct arbiter *arbiter, const struct slot_request *request)
{
    const struct jobs *jobs = replicas_of(arbiter)->jobs;

    if (redis_is_open(jobs->redis))
        shares_free_slot(jobs->redis, request, &jobs->config->pool);
}

static void leave_line(const struct arbiter *arbiter, const char *backend)
{
    struct redis *redis = replicas_of(arbiter)->jobs->redis;

    if (redis_is_open(redis))
        shares_leave_line(redis, backend);
}

static struct call *take_turn(const struct arbiter *arbiter, const struct turn_request *request,
                              decision_fn *done, void *context)
{
    const struct replicas *replicas = replicas_of(arbiter);
    struct redis *redis = replicas->jobs->redis;

    if (!redis_is_open(redis) || !replicas->is_counted)
        return arbiter_decide(arbiter, not_now, done, context);
    if (shadows_is_copy(request->job_id))
        shares_save_guest(redis, request->job_id, NULL, NULL, NULL);
    struct arbiter_request *asked =
        arbiter_request_new(replicas->jobs, request->job_id, done, context);
    asked->asking = shares_take_turn(redis, request, on_redis_decided, asked);
    return &asked->call;
}

static void pass_turn(const struct arbiter *arbiter, const struct turn_request *request,
                      json_object *previous)
{
    struct redis *redis = replicas_of(arbiter)->jobs->redis;

    if (redis_is_open(redis))
        shares_pass_turn(redis, request, previous);
}

/* See shares_begin_count(). */
static void count_slots(struct jobs *jobs, bool frees_dead)
{
    size_t backend_count, count;
    const struct backend *const *backends = pool_backends(jobs->pool, &backend_count);
    struct script script = shares_begin_count(jobs->redis, frees_dead);

    for (size_t i = 0; i < backend_count; i++) {
        const char *backend = backend_config(backends[i])->name;
        const struct slot_request **held = pool_list_slots(jobs->pool, backend, &count);

        shares_add_to_count(&script, jobs->redis, backend, held, count, &jobs->config->pool);
        free(held);
    }
    script_send(&script, jobs->redis->link, NULL, NULL);
}

/* Taking up jobs from Redis. */

/* It is not `complete` if Redis was lost on the way. */
typedef void recovery_done_fn(void *context, bool complete, size_t resumed);

struct recovery {
    struct call call;
    struct jobs *jobs;
    struct call *listing;
    struct string_list ids;
    struct call **loads;
    size_t answered; /* Redis answers in order */
    size_t resumed;
    recovery_done_fn *done;
    void *context;
};

static void recovery_free(struct call *call)
{
    struct recovery *recovery = (struct recovery *)call;

    call_cancel(&recovery->listing);
    for (size_t i = 0; i < recovery->ids.count; i++)
        call_cancel(&recovery->loads[i]);
    string_list_clear(&recovery->ids);
    free(recovery->loads);
    free(recovery);
}

static void end_recovery(struct recovery *recovery, bool complete)
{
    recovery->done(recovery->context, complete, recovery->resumed);
    recovery_free(&recovery->call);
}

static void on_record_loaded(void *context, const struct job_record *record)
{
    struct recovery *recovery = context;
    size_t index = recovery->answered++;

    recovery->loads[index] = NULL;
    bool is_ours = record && record->is_ours && !recovery->jobs->frozen;

    recovery->resumed += is_ours;
    if (is_ours && !jobs_resume(recovery->jobs, record))
        log_warning(
            "job %s cannot be read from Redis, so the Server will deliver it again once its "
            "lease has run out",
            recovery->ids.items[index]);
    if (!record || recovery->answered == recovery->ids.count)
        end_recovery(recovery, record != NULL);
}

static void on_jobs_adopted(void *context, const struct string_list *ids)
{
    struct recovery *recovery = context;

    recovery->listing = NULL;
    for (size_t i = 0; ids && i < ids->count; i++)
        if (!jobs_find(recovery->jobs, ids->items[i]))
            string_list_add(&recovery->ids, ids->items[i]);
    if (recovery->ids.count == 0) {
        end_recovery(recovery, ids != NULL);
        return;
    }
    recovery->loads = xcalloc(recovery->ids.count, sizeof(struct call *));
    for (size_t i = 0; i < recovery->ids.count; i++)
        recovery->loads[i] =
            records_load(recovery->jobs->redis, recovery->ids.items[i], on_record_loaded, recovery);
}

static struct call *recovery_start(struct jobs *jobs, struct adoption adoption,
                                   recovery_done_fn *done, void *context)
{
    struct recovery *recovery = xcalloc(1, sizeof *recovery);

    *recovery =
        (struct recovery){.call = {recovery_free}, .jobs = jobs, .done = done, .context = context};
    recovery->listing = records_adopt(jobs->redis, adoption, on_jobs_adopted, recovery);
    return &recovery->call;
}

/* Offers and hand-overs. */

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

static void review_offer(struct replicas *replicas)
{
    json_object *names = json_new_array();
    size_t count;
    const struct backend *const *backends = pool_backends(replicas->jobs->pool, &count);

    for (size_t i = 0; i < count; i++) {
        const struct backend_config *config = backend_config(backends[i]);

        if (backend_status(backends[i])->state != HEALTH_UP || backend_is_drained(backends[i]) ||
            config->shadow)
            continue;
        json_append(names, json_new_string(config->name));
        if (!text_equal(config->group, config->name))
            json_append(names, json_new_string(config->group));
    }
    json_object_put(replicas->judges);
    replicas->judges = json_new_verbatim(json_print(names));
    json_object_put(names);
    string_list_clear(&replicas->types);
    pool_list_types(replicas->jobs->pool, &replicas->types);
    replicas->offered_version = pool_version(replicas->jobs->pool);
}

json_object *replicas_write_offer(struct replicas *replicas, bool claims, bool stays)
{
    json_object *offer = json_new_object();

    if (replicas->jobs->held || replicas->offered_version != pool_version(replicas->jobs->pool))
        review_offer(replicas);
    json_set_bool(offer, "claims", claims && replicas->types.count);
    json_set_bool(offer, "stays", stays);
    json_set(offer, "types", json_new_strings(&replicas->types));
    json_set(offer, "judges", json_object_get(replicas->judges));
    if (replicas->jobs->config->pool.name)
        peers_add_to_offer(offer, replicas->jobs->config);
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

static void hand_over(struct job *job, const char *taker, const char *why)
{
    struct redis *redis = job->jobs->redis;
    json_object *facts = json_new_object();
    struct error note;

    job_stop_work(job);
    error_set(&note, "handed to the replica %s, since %s", taker, why);
    json_set_string(facts, "handedBy", redis->setup.instance_id);
    job_note(job, note.text, facts);
    json_object_put(facts);
    records_hand_over(redis, job->id, taker);
    job_free(job);
}

static bool can_judge(json_object *offer, const struct needs *needs)
{
    const char *judge = needs->backend ? needs->backend : needs->judge;

    return is_set(offer, "stays") && lists(offer, "types", needs->problem_type) &&
           (!judge || lists(offer, "judges", judge));
}

static void hand_over_if_possible(void *context, const struct task *task)
{
    struct replicas *replicas = context;
    struct job *job = jobs_find(replicas->jobs, task->job_id);
    int64_t now = clock_wall_ms();
    const char *taker = NULL;
    int64_t longest_ago = INT64_MAX, count;

    if (!job ||
        now - history_last_handed(&job->history, replicas->jobs->redis->setup.instance_id, &count) <
            HAND_OVER_AGAIN_MS ||
        count >= MAX_HAND_OVERS)
        return;
    json_object_object_foreach (replicas->offers, id, offer) {
        int64_t had_it_at = history_last_handed(&job->history, id, &count);

        if (can_judge(offer, &task->needs) && had_it_at < longest_ago) {
            taker = id;
            longest_ago = had_it_at;
        }
    }
    if (taker)
        hand_over(job, taker, "no backend here can take it");
}

bool replicas_hand_over_all(struct replicas *replicas)
{
    struct jobs *jobs = replicas->jobs;
    struct string_list takers = {0};
    struct job *job, *next;
    size_t dealt = 0;

    json_object_object_foreach (replicas->offers, id, offer)
        if (is_set(offer, "stays"))
            string_list_add(&takers, id);
    bool has_takers = takers.count && redis_is_open(jobs->redis);
    if (has_takers)
        HASH_ITER (hh, jobs->held, job, next)
            hand_over(job, takers.items[dealt++ % takers.count], "this gateway stops");
    string_list_clear(&takers);
    return has_takers;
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
    count_slots(jobs, is_steady);
    replicas->recovery = recovery_start(
        jobs, (struct adoption){.has_restarted = !replicas->has_asked, .takes_orphans = is_steady},
        on_recovered, replicas);
    replicas->has_asked = true;
}

/* Keeps those that have not been heard from again, and says whether there are any. */
static bool add_awaited(json_object *known, json_object *offers)
{
    bool any = false;

    json_object_object_foreach (known, id, offer) {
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

/* Takes the place of those that were known, and says whether anything has changed. */
static bool replace_offers(json_object **known, json_object *offers)
{
    bool has_changed = !json_object_equal(*known, offers);

    json_object_put(*known);
    *known = offers;
    return has_changed;
}

static void count_gateways(struct replicas *replicas)
{
    struct arbiter *arbiter = &replicas->arbiter;

    replicas->jobs->is_alone = json_object_object_length(replicas->offers) == 0;
    arbiter->peers = json_object_object_length(replicas->peers);
    replicas->shares_with_nobody = replicas->jobs->is_alone && !arbiter->peers;
    arbiter->must_yield =
        peers_have_priority(replicas->peers, replicas->jobs->config->pool.priority);
    arbiter->replicas = 1;
    json_object_object_foreach (replicas->offers, id, offer) {
        (void)id;
        arbiter->replicas += is_set(offer, "claims");
    }
}

bool replicas_hear(struct replicas *replicas, const struct beat_answer *beat_answer,
                   struct error *conflict)
{
    struct jobs *jobs = replicas->jobs;
    json_object *offers = json_new_object(), *peers = json_new_object();
    bool is_steady = clock_steady_ms() >= replicas->steady_at;
    bool is_waiting = !is_steady && lists_a_silent_one(replicas, beat_answer->beats);

    json_object_object_foreach (beat_answer->offers, id, offer)
        json_set(peers_is_peer(offer, jobs->config) ? peers : offers, id, json_object_get(offer));
    is_waiting |= !is_steady && add_awaited(replicas->offers, offers);
    is_waiting |= !is_steady && add_awaited(replicas->peers, peers);
    bool has_changed = replace_offers(&replicas->offers, offers);
    has_changed |= replace_offers(&replicas->peers, peers);

    /* Redis answers beats one by one, so of two that disagree only the later start hears of it. */
    if (!replicas->has_asked && !peers_agree(peers, jobs->config, conflict))
        return false;
    replicas->is_counted = !is_waiting;
    count_gateways(replicas);

    if (!text_equal(beat_answer->departures, replicas->departures))
        replicas->sweep_at = 0;
    text_replace(&replicas->departures, beat_answer->departures);
    if (clock_steady_ms() >= replicas->sweep_at)
        sweep(replicas);
    if (!jobs->is_alone && !is_waiting)
        pool_visit_blocked(jobs->pool, hand_over_if_possible, replicas);
    if (has_changed || is_waiting) /* which leads to an early beat, and so to the next answer */
        jobs->changed(jobs->context);
    return true;
}

void replicas_rejoin(struct replicas *replicas)
{
    struct jobs *jobs = replicas->jobs;

    if (replicas->has_asked)
        replicas->steady_at = clock_steady_ms() + PRESENCE_LIFETIME_MS;
    replicas->arbiter.rejoined_at = clock_steady_ms();
    replicas->sweep_at = 0;
    json_object_put(replicas->first_beats);
    replicas->first_beats = NULL;
    replicas->is_counted = replicas->shares_with_nobody;
    jobs_write_back(jobs);
    count_slots(jobs, false);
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

    *replicas = (struct replicas){.arbiter = {take_slot, free_slot, leave_line, take_turn,
                                              pass_turn, jobs->loop, .replicas = 1},
                                  .jobs = jobs,
                                  .renewal = renewal,
                                  .offers = json_new_object(),
                                  .peers = json_new_object()};
    /* Nobody else can use a private Redis. */
    jobs->is_alone = replicas->shares_with_nobody = !jobs->config->redis.url;
    return replicas;
}

json_object *replicas_peers(const struct replicas *replicas)
{
    return replicas->peers;
}

bool replicas_share_with_nobody(const struct replicas *replicas)
{
    return replicas->shares_with_nobody;
}

const struct arbiter *replicas_arbiter(const struct replicas *replicas)
{
    return &replicas->arbiter;
}

void replicas_free(struct replicas *replicas)
{
    call_cancel(&replicas->recovery);
    json_object_put(replicas->offers);
    json_object_put(replicas->peers);
    json_object_put(replicas->first_beats);
    json_object_put(replicas->judges);
    string_list_clear(&replicas->types);
    free(replicas->departures);
    free(replicas);
}
