#include "gateway/jobs/sharing.h"

#include "gateway/jobs/keeping.h"
#include "gateway/jobs/life.h"
#include "gateway/ledger/shares.h"

static const struct ruling not_now = {.wait_ms = 50};

struct appeal {
    struct call call;
    struct jobs *jobs;
    char *job_id;
    struct call *asking;
    ruling_fn *done;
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

static void on_answer(void *context, const struct ruling *ruling, bool is_foreign)
{
    struct appeal *appeal = context;
    struct job *job = is_foreign ? life_find_id(appeal->jobs, appeal->job_id) : NULL;

    appeal->asking = NULL;
    /* The answer to this write drops the job, or has it written back whole. */
    if (job)
        keeping_save(job, NULL);
    appeal->done(appeal->context, ruling);
    appeal_free(&appeal->call);
}

static struct appeal *appeal_new(struct jobs *jobs, const char *job_id, ruling_fn *done,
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
                              ruling_fn *done, void *context)
{
    const struct sharing *sharing = sharing_of(arbiter);
    struct ledger *ledger = sharing->jobs->ledger;

    if (!ledger_is_open(ledger) && sharing->is_alone)
        return arbiter_rule(arbiter, (struct ruling){.granted = true}, done, context);
    if (!ledger_is_open(ledger) || !sharing->is_counted)
        return arbiter_rule(arbiter, not_now, done, context);
    struct appeal *appeal = appeal_new(sharing->jobs, request->job_id, done, context);
    appeal->asking = shares_take_slot(ledger, request, on_answer, appeal);
    return &appeal->call;
}

static void free_slot(const struct arbiter *arbiter, const struct slot_request *request)
{
    struct ledger *ledger = sharing_of(arbiter)->jobs->ledger;

    if (ledger_is_open(ledger))
        shares_free_slot(ledger, request);
}

static struct call *take_turn(const struct arbiter *arbiter, const struct turn_request *request,
                              ruling_fn *done, void *context)
{
    const struct sharing *sharing = sharing_of(arbiter);
    struct ledger *ledger = sharing->jobs->ledger;

    if (!ledger_is_open(ledger) || !sharing->is_counted)
        return arbiter_rule(arbiter, not_now, done, context);
    struct appeal *appeal = appeal_new(sharing->jobs, request->job_id, done, context);
    appeal->asking = shares_take_turn(ledger, request, on_answer, appeal);
    return &appeal->call;
}

static void pass_turn(const struct arbiter *arbiter, const struct turn_request *request,
                      json_object *baton)
{
    struct ledger *ledger = sharing_of(arbiter)->jobs->ledger;

    if (ledger_is_open(ledger))
        shares_pass_turn(ledger, request, baton);
}

void sharing_count_slots(struct jobs *jobs, bool frees_dead)
{
    size_t member_count, count;
    const struct member *const *members = pool_members(jobs->pool, &member_count);

    for (size_t i = 0; i < member_count; i++) {
        const char *backend = members[i]->config->name;
        const struct slot_request **held = pool_list_slots(jobs->pool, backend, &count);

        shares_count_slots(jobs->ledger, backend, held, count, frees_dead);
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
