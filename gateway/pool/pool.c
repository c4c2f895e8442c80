#include "gateway/pool/pool.h"

#include <sys/param.h>
#include <utlist.h>

#include "gateway/pool/task.h"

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
    int64_t free_slots = pool_load(pool).free_slots;
    struct entry *entry, *next;

    pool->review_all = false;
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

struct pool_load pool_load(const struct pool *pool)
{
    struct pool_load load = {.stranded = pool->stranded};

    for (size_t i = 0; i < pool->member_count; i++) {
        load.usable_slots += member_usable_slots(&pool->members[i]);
        load.free_slots += member_free_slots(&pool->members[i]);
    }
    return load;
}

void pool_list_types(const struct pool *pool, struct string_list *types)
{
    for (size_t i = 0; i < pool->member_count; i++) {
        const struct string_list *own = &pool->members[i].config->problem_types;

        for (size_t k = 0; k < own->count && pool->members[i].health != HEALTH_DOWN; k++)
            if (!string_list_has(types, own->items[k]))
                string_list_add(types, own->items[k]);
    }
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
    pool->member_setup = (struct member_setup){setup->loop, setup->work_folder, setup->secret,
                                               on_member_changed, pool};
    pool->dispatch = timer_new(setup->loop, dispatch, pool);
    pool->members = xcalloc(config->backend_count, sizeof *pool->members);
    for (size_t i = 0; i < config->backend_count; i++) {
        const struct backend_config *backend = &config->backends[i];

        if (!setup->only || backend_is_called(backend, setup->only))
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
