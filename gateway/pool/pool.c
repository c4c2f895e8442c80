#include "gateway/pool/pool.h"

#include <sys/param.h>
#include <utlist.h>

#include "gateway/pool/health.h"
#include "gateway/pool/task.h"
#include "protocol/base/text.h"
#include "protocol/problem/package.h"

/* A task, and its place in the queue or on a backend. */
struct entry {
    struct call call;
    struct pool *pool;
    struct task task;
    struct timer *alarm; /* while it waits: the end of its pause, or of its patience */
    bool stranded;
    bool hopeless;
    struct error failure;

    struct call *attempt; /* NULL while it waits */
    struct member *member;
    int64_t attempt_began;
    struct entry *prev, *next;
};

struct pool {
    struct pool_setup setup;
    struct member_setup member_setup;
    struct member *members;
    size_t member_count;
    struct entry *waiting; /* oldest first */
    int64_t stranded;
    struct timer *dispatch;
    bool review_all;
    bool expects_work;
};

static void set_stranded(struct entry *entry, bool stranded)
{
    entry->pool->stranded += stranded - entry->stranded;
    entry->stranded = stranded;
}

static void leave_queue(struct entry *entry)
{
    DL_DELETE(entry->pool->waiting, entry);
    entry->prev = NULL;
    set_stranded(entry, false);
    task_set_starving(&entry->task, false);
    timer_stop(entry->alarm);
}

static void entry_free(struct call *call)
{
    struct entry *entry = (struct entry *)call;

    if (entry->prev)
        leave_queue(entry);
    call_cancel(&entry->attempt);
    timer_free(entry->alarm);
    task_destroy(&entry->task);
    free(entry);
}

static void finish(struct entry *entry, const char *failure)
{
    entry->task.work->done(entry->task.work->context, failure);
    entry_free(&entry->call);
}

static void on_member_changed(void *context, bool health_too)
{
    struct pool *pool = context;

    pool->review_all |= health_too;
    timer_ensure(pool->dispatch, 0);
}

static void on_attempt_ended(void *context, enum outcome outcome, const char *why)
{
    struct entry *entry = context;
    struct pool *pool = entry->pool;
    struct work *work = entry->task.work;

    entry->attempt = NULL;
    if (outcome == OUTCOME_DONE) {
        finish(entry, NULL);
        return;
    }
    task_note_setback(&entry->task, entry->member, outcome, why,
                      clock_steady_ms() - entry->attempt_began);
    /* Where nothing tells whether the job is to blame, others get their turn before it. */
    if (entry->task.pause_starves)
        DL_APPEND(pool->waiting, entry);
    else
        DL_PREPEND(pool->waiting, entry);
    timer_set(entry->alarm, 0);
    work->set_back(work->context, entry->member->config->name, outcome, why);
}

static bool place(struct entry *entry)
{
    struct work *work = entry->task.work;

    entry->member = entry->hopeless ? NULL : task_choose(&entry->task);
    if (!entry->member)
        return false;
    leave_queue(entry);
    entry->attempt_began = clock_steady_ms();
    entry->attempt = attempt_start(entry->member, work->demand.language, work->job_id,
                                   work->attempt, work->context, on_attempt_ended, entry);
    return true;
}

/* Looks at the prospects of work that still waits, and sets its alarm. Giving up is left to the
 * alarm, so that no caller's code runs while the queue is being walked. */
static void review(struct entry *entry)
{
    struct task *task = &entry->task;
    int64_t patience_ms = entry->pool->setup.config->jobs.patience_ms;
    int64_t alarm_ms = task->paused_until ? task->paused_until - clock_steady_ms() : INT64_MAX;
    enum prospect prospect = task_prospect(task);

    set_stranded(entry, prospect == PROSPECT_NONE);
    task_set_starving(task,
                      prospect != PROSPECT_GOOD || (task->paused_until && task->pause_starves));
    if (task->starving_since)
        alarm_ms = MIN(alarm_ms, patience_ms - task->starved_ms);

    entry->hopeless = entry->hopeless || task_is_hopeless(task, patience_ms, &entry->failure);
    if (entry->hopeless)
        timer_set(entry->alarm, 0);
    else if (alarm_ms != INT64_MAX)
        timer_set(entry->alarm, alarm_ms);
    else
        timer_stop(entry->alarm);
}

static void on_alarm(void *context)
{
    struct entry *entry = context;

    if (clock_steady_ms() >= entry->task.paused_until)
        entry->task.paused_until = 0;
    if (entry->hopeless)
        finish(entry, entry->failure.text);
    else
        on_member_changed(entry->pool, true);
}

static void dispatch(void *context)
{
    struct pool *pool = context;
    bool review_all = pool->review_all;
    int64_t free_slots = 0;
    struct entry *entry, *next;

    pool->review_all = false;
    for (size_t i = 0; i < pool->member_count; i++)
        free_slots += member_free_slots(&pool->members[i]);
    DL_FOREACH_SAFE (pool->waiting, entry, next) {
        if (free_slots > 0 && place(entry))
            free_slots--;
        else if (review_all || entry->task.setbacks)
            review(entry);
    }
    if (pool->setup.changed)
        pool->setup.changed(pool->setup.context);
}

struct call *pool_submit(struct pool *pool, struct work *work)
{
    struct entry *entry = xcalloc(1, sizeof *entry);

    entry->call.cancel = entry_free;
    entry->pool = pool;
    entry->alarm = timer_new(pool->setup.loop, on_alarm, entry);
    task_init(&entry->task, work, pool->members, pool->member_count);
    DL_APPEND(pool->waiting, entry);
    review(entry);
    timer_ensure(pool->dispatch, 0);
    return &entry->call;
}

bool pool_serves(const struct pool *pool, const struct demand *demand)
{
    for (size_t i = 0; i < pool->member_count; i++)
        if (member_serves(&pool->members[i], demand))
            return true;
    return false;
}

bool pool_has(const struct pool *pool, enum adapter_kind kind, const char *problem_type)
{
    for (size_t i = 0; i < pool->member_count; i++) {
        const struct backend_config *config = pool->members[i].config;

        if (config->kind == kind && string_list_has(&config->problem_types, problem_type))
            return true;
    }
    return false;
}

static bool is_wanted_by_others(const struct pool *pool)
{
    const struct entry *entry;

    DL_FOREACH (pool->waiting, entry)
        if (!entry->stranded)
            return true;
    return pool->expects_work;
}

static bool is_alike(const struct backend_config *a, const struct backend_config *b)
{
    return a->adapter == b->adapter && a->kind == b->kind && a->priority == b->priority &&
           text_equal(a->group, b->group);
}

struct spare_slots pool_spare_slots(struct pool *pool, const struct member *lead,
                                    const struct demand *demand)
{
    struct spare_slots spare = {0};

    if (is_wanted_by_others(pool))
        return spare;
    for (size_t i = 0; i < pool->member_count; i++) {
        struct member *member = &pool->members[i];
        struct member_language *language = member_language(member, demand->language);

        if (!is_alike(member->config, lead->config) || !member_serves(member, demand) ||
            member->overloaded)
            continue;
        health_try_language(member, language);
        if (health_is_preparing(member, language)) {
            spare.count += member->config->slots;
        } else if (language->health == LANGUAGE_WORKING && member_free_slots(member) > 0) {
            spare.count += member_free_slots(member);
            if (!spare.member || member->busy < spare.member->busy)
                spare.member = member;
        }
    }
    return spare;
}

void pool_expect_work(struct pool *pool, bool expected)
{
    pool->expects_work = expected;
}

struct pool_load pool_load(const struct pool *pool)
{
    struct pool_load load = {.stranded = pool->stranded};

    for (size_t i = 0; i < pool->member_count; i++) {
        if (pool->members[i].config->checkers_only)
            continue;
        load.usable_slots += member_usable_slots(&pool->members[i]);
        load.free_slots += member_free_slots(&pool->members[i]);
    }
    return load;
}

static void add_type(struct string_list *types, const char *type)
{
    if (!string_list_has(types, type))
        string_list_add(types, type);
}

void pool_list_types(const struct pool *pool, struct string_list *types)
{
    for (size_t i = 0; i < pool->member_count; i++) {
        const struct backend_config *config = pool->members[i].config;

        if (pool->members[i].health == HEALTH_DOWN || config->checkers_only)
            continue;
        for (size_t k = 0; k < config->problem_types.count; k++)
            add_type(types, config->problem_types.items[k]);
    }
    /* With every backend down nothing is claimed, not even this. */
    if (pool->setup.config->judging.output_only && types->count &&
        !pool_has(pool, ADAPTER_GRADER, OUTPUT_ONLY_TYPE))
        add_type(types, OUTPUT_ONLY_TYPE);
}

const struct config *pool_config(const struct pool *pool)
{
    return pool->setup.config;
}

const struct member *pool_members(const struct pool *pool, size_t *count)
{
    *count = pool->member_count;
    return pool->members;
}

struct pool *pool_new(const struct pool_setup *setup)
{
    struct pool *pool = xcalloc(1, sizeof *pool);
    const struct config *config = setup->config;

    pool->setup = *setup;
    pool->member_setup = (struct member_setup){.loop = setup->loop,
                                               .work_folder = setup->work_folder,

                                               .changed = on_member_changed,
                                               .context = pool};
    if (setup->identity)
        identity_derive(setup->identity, "aj-gateway backends", pool->member_setup.secret,
                        BACKEND_SECRET_BYTES);
    else
        randombytes_buf(pool->member_setup.secret, BACKEND_SECRET_BYTES);
    pool->dispatch = timer_new(setup->loop, dispatch, pool);
    pool->members = xcalloc(config->backend_count, sizeof *pool->members);
    for (size_t i = 0; i < config->backend_count; i++) {
        const struct backend_config *backend = &config->backends[i];

        pool->member_setup.keeps_checkers_apart |= backend->checkers_only;
        if (!setup->only || backend->checkers_only || backend_is_called(backend, setup->only))
            member_open(&pool->members[pool->member_count++], backend, &pool->member_setup);
    }
    return pool;
}

void pool_free(struct pool *pool)
{
    for (size_t i = 0; i < pool->member_count; i++)
        member_close(&pool->members[i]);
    free(pool->members);
    timer_free(pool->dispatch);
    free(pool);
}
