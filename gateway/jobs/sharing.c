#include "gateway/jobs/sharing.h"

#include "gateway/jobs/keeping.h"
#include "gateway/jobs/life.h"
#include "gateway/redis/sharing.h"

static const struct decision not_now = {.wait_ms = 50};

struct appeal {
    struct call call;
    struct jobs *jobs;
    char *job_id;
    struct call *asking;
    decision_fn *done;
    void *context;
};

static const struct sharing *sharing_of(const struct arbiter *arbiter)
{
    return (const struct sharing *)arbiter;
}

static void appeal_free(struct call *call)
{
    struct appeal *appeal = (struct appeal *)call;

    call_cancel(&appeal->asking);
    free(appeal->job_id);
    free(appeal);
}

static void on_answer(void *context, const struct decision *decision, bool is_foreign)
{
    struct appeal *appeal = context;
    struct job *job = is_foreign ? life_find_id(appeal->jobs, appeal->job_id) : NULL;

    appeal->asking = NULL;
    /* The answer to this write drops the job, or has it written back whole. */
    if (job)
        keeping_save(job, NULL);
    appeal->done(appeal->context, decision);
    appeal_free(&appeal->call);
}

static struct appeal *appeal_new(struct jobs *jobs, const char *job_id, decision_fn *done,
                                 void *context)
{
    struct appeal *appeal = xcalloc(1, sizeof *appeal);

    *appeal = (struct appeal){.call = {appeal_free},
                              .jobs = jobs,
                              .job_id = xstrdup(job_id),
                              .done = done,
                              .context = context};
    return appeal;
}

static struct call *take_slot(const struct arbiter *arbiter, const struct slot_request *request,
                              decision_fn *done, void *context)
{
    const struct sharing *sharing = sharing_of(arbiter);
    struct redis *redis = sharing->jobs->redis;

    if (!redis_is_open(redis) && sharing->is_alone)
        return arbiter_rule(arbiter, (struct decision){.granted = true}, done, context);
    if (!redis_is_open(redis) || !sharing->is_counted)
        return arbiter_rule(arbiter, not_now, done, context);
    struct appeal *appeal = appeal_new(sharing->jobs, request->job_id, done, context);
    appeal->asking = shares_take_slot(redis, request, on_answer, appeal);
    return &appeal->call;
}

static void free_slot(const struct arbiter *arbiter, const struct slot_request *request)
{
    struct redis *redis = sharing_of(arbiter)->jobs->redis;

    if (redis_is_open(redis))
        shares_free_slot(redis, request);
}

static struct call *take_turn(const struct arbiter *arbiter, const struct turn_request *request,
                              decision_fn *done, void *context)
{
    const struct sharing *sharing = sharing_of(arbiter);
    struct redis *redis = sharing->jobs->redis;

    if (!redis_is_open(redis) || !sharing->is_counted)
        return arbiter_rule(arbiter, not_now, done, context);
    struct appeal *appeal = appeal_new(sharing->jobs, request->job_id, done, context);
    appeal->asking = shares_take_turn(redis, request, on_answer, appeal);
    return &appeal->call;
}

static void pass_turn(const struct arbiter *arbiter, const struct turn_request *request,
                      json_object *previous)
{
    struct redis *redis = sharing_of(arbiter)->jobs->redis;

    if (redis_is_open(redis))
        shares_pass_turn(redis, request, previous);
}

void sharing_count_slots(struct jobs *jobs, bool frees_dead)
{
    size_t member_count, count;
    const struct member *const *members = pool_members(jobs->pool, &member_count);

    for (size_t i = 0; i < member_count; i++) {
        const char *backend = members[i]->config->name;
        const struct slot_request **held = pool_list_slots(jobs->pool, backend, &count);

        shares_count_slots(jobs->redis, backend, held, count, frees_dead);
        free(held);
    }
}

void sharing_init(struct sharing *sharing, struct jobs *jobs)
{
    bool has_private_redis = !jobs->config->redis.url;

    *sharing = (struct sharing){
        .arbiter = {take_slot, free_slot, take_turn, pass_turn, jobs->loop, .replicas = 1},
        .jobs = jobs,
        .is_alone = has_private_redis};
}
