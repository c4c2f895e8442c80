#include "gateway/pool/pool.h"

#include <sys/param.h>
#include <utlist.h>

#include "gateway/pool/queue.h"
#include "protocol/base/text.h"

/* With replicas, work that no backend here is meant for waits this long for one to take it. */
#define HAND_OVER_MS (6 * SECOND_MS)

#define HUSH_MARGIN_MS 50

/* Stranded work can be waiting for a free slot to probe its language in. */
#define LOOK_ASIDE_MS 500

static void set_stranded(struct entry *entry, bool stranded)
{
    entry->pool->stranded += stranded - entry->stranded;
    entry->stranded = stranded;
}

static void leave_queue(struct entry *entry)
{
    struct entry **list = entry->is_set_aside ? &entry->pool->aside : &entry->pool->waiting;

    DL_DELETE(*list, entry);
    call_cancel(&entry->asking);
    set_stranded(entry, false);
    task_set_starving(&entry->task, false);
    timer_stop(entry->alarm);
}

static void set_aside(struct entry *entry)
{
    DL_DELETE(entry->pool->waiting, entry);
    DL_APPEND(entry->pool->aside, entry);
    entry->is_set_aside = true;
}

/* Puts all waiting work in one list, until the next dispatch. */
static void gather(struct pool *pool)
{
    struct entry *entry;

    DL_FOREACH (pool->aside, entry)
        entry->is_set_aside = false;
    DL_CONCAT(pool->aside, pool->waiting);
    pool->waiting = pool->aside;
    pool->aside = NULL;
}

/* After its attempt has ended or been cancelled. */
static void join_queue(struct entry *entry, bool at_end)
{
    struct pool *pool = entry->pool;

    DL_DELETE(pool->running, entry);
    entry->attempt = NULL;
    if (at_end)
        DL_APPEND(pool->waiting, entry);
    else
        DL_PREPEND(pool->waiting, entry);
    timer_set(entry->alarm, 0);
}

static void cancel_attempt(struct entry *entry)
{
    struct call *call = &entry->attempt->call;

    call_cancel(&call);
    join_queue(entry, false);
}

static void entry_free(struct call *call)
{
    struct entry *entry = (struct entry *)call;

    if (entry->attempt)
        cancel_attempt(entry);
    leave_queue(entry);
    timer_free(entry->alarm);
    task_destroy(&entry->task);
    free(entry->failure);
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
    struct work *work = entry->task.work;

    if (outcome == OUTCOME_DONE) {
        join_queue(entry, true);
        finish(entry, NULL);
        return;
    }
    task_note_setback(&entry->task, entry->member, outcome, why,
                      clock_steady_ms() - entry->attempt_began);
    /* Where nothing tells whether the job is to blame, others get their turn before it. */
    join_queue(entry, entry->task.pause_starves);
    work->set_back(work->context, entry->member->config->name, entry->task.last_setback);
}

static void tell_withdrawal(struct entry *entry, const char *why)
{
    struct work *work = entry->task.work;
    struct error note;

    error_set(&note, "taken off %s: %s", entry->member->config->name, why);
    work->set_back(work->context, entry->member->config->name, note.text);
}

static void on_attempt_withdrawn(void *entry, const char *why)
{
    join_queue(entry, false);
    tell_withdrawal(entry, why);
}

static void interrupt(struct entry *entry, const char *why)
{
    cancel_attempt(entry);
    tell_withdrawal(entry, why);
}

static void on_slot(void *context, struct slot *slot)
{
    struct entry *entry = context;
    struct work *work = entry->task.work;

    entry->asking = NULL;
    /* The backend may have been taken out while the arbiter was being asked. */
    if (!slot || (!slot->request.is_due && !member_usable_slots(entry->member))) {
        slot_free(slot);
        timer_set(entry->alarm, 0);
        return;
    }
    leave_queue(entry);
    DL_APPEND(entry->pool->running, entry);
    entry->attempt_began = clock_steady_ms();
    entry->attempt =
        attempt_start(slot, work->demand.language, work->attempt, work->context,
                      (struct attempt_listener){on_attempt_ended, on_attempt_withdrawn, entry});
}

static bool place(struct entry *entry)
{
    struct work *work = entry->task.work;

    entry->member = entry->failure ? NULL : task_choose(&entry->task);
    if (!entry->member)
        return false;
    set_stranded(entry, false);
    task_set_starving(&entry->task, false);
    timer_stop(entry->alarm);
    entry->asking =
        slot_ask(entry->member, work->job_id, work->demand.backend != NULL, on_slot, entry);
    return true;
}

static bool may_be_handed_over(const struct entry *entry)
{
    return entry->pool->setup.arbiter->replicas > 1 &&
           !pool_serves(entry->pool, &entry->task.work->demand);
}

/* Looks at the prospects of work that still waits, and sets its alarm. Giving up is left to the
 * alarm, so that no caller's code runs while the queue is being walked. */
static void review(struct entry *entry)
{
    struct task *task = &entry->task;
    int64_t patience_ms = entry->pool->setup.config->jobs.patience_ms;
    int64_t alarm_ms = task->paused_until ? task->paused_until - clock_steady_ms() : INT64_MAX;
    enum prospect prospect = task_prospect(task);
    struct error reason;

    set_stranded(entry, prospect == PROSPECT_NONE);
    task_set_starving(task,
                      prospect != PROSPECT_GOOD || (task->paused_until && task->pause_starves));
    if (task->starving_since)
        alarm_ms = MIN(alarm_ms, patience_ms - task->starved_ms);

    if (!entry->failure && task_is_hopeless(task, patience_ms, &reason))
        entry->failure = xstrdup(reason.text);
    if (entry->failure)
        timer_set(entry->alarm, may_be_handed_over(entry) ? HAND_OVER_MS - task->starved_ms : 0);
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
    if (entry->failure)
        finish(entry, entry->failure);
    else
        on_member_changed(entry->pool, true);
}

/* What a judge has stored can as well be watched with its new settings, such as a new password. */
static void move_watches(struct pool *pool)
{
    struct entry *entry, *next;

    DL_FOREACH_SAFE (pool->running, entry, next) {
        const struct backend_config *former = entry->member->config;
        const struct member *heir = entry->member->is_retired && entry->attempt->only_watches
                                        ? roster_find(&pool->roster, former->name)
                                        : NULL;

        if (heir && text_equal(heir->config->site.hex, former->site.hex))
            interrupt(entry, "its settings have changed");
    }
}

static void close_retired(struct pool *pool)
{
    struct member *member;
    struct entry *entry;

    move_watches(pool);
    while ((member = roster_take_idle(&pool->roster))) {
        gather(pool);
        DL_FOREACH (pool->waiting, entry)
            task_forget(&entry->task, member);
        DL_FOREACH (pool->running, entry)
            task_forget(&entry->task, member);
        member_free(member);
    }
}

/* `unplaced` is the latest work with no past that found no slot, as its like would not either. */
static bool try_to_place(struct entry *entry, const struct demand **unplaced)
{
    const struct demand *demand = &entry->task.work->demand;
    bool has_past = entry->task.last_setback || entry->task.setbacks || entry->failure;

    if (!has_past && *unplaced && demand_equal(demand, *unplaced))
        return false;
    if (place(entry))
        return true;
    if (!has_past)
        *unplaced = demand;
    return false;
}

static void dispatch(void *context)
{
    struct pool *pool = context;
    bool review_all = pool->review_all;
    const struct demand *unplaced = NULL;
    int64_t free_slots = 0;
    struct entry *entry, *next;

    pool->review_all = false;
    if (pool->roster.retired)
        close_retired(pool);
    for (size_t i = 0; i < pool->roster.count; i++)
        free_slots += member_free_slots(pool->roster.members[i]);
    if (review_all || (free_slots > 0 && !timer_is_set(pool->look_aside)))
        gather(pool);
    bool looks_at_all = !pool->aside;

    DL_FOREACH_SAFE (pool->waiting, entry, next) {
        bool is_bound = entry->task.work->demand.backend;

        if (entry->asking)
            continue;
        if ((free_slots > 0 || is_bound) && try_to_place(entry, &unplaced))
            free_slots -= !is_bound;
        else if (review_all || entry->task.setbacks)
            review(entry);
        if (entry->stranded && !is_bound)
            set_aside(entry);
    }
    if (looks_at_all && pool->aside)
        timer_set(pool->look_aside, LOOK_ASIDE_MS);
    if (pool->setup.changed)
        pool->setup.changed(pool->setup.context);
}

struct call *pool_submit(struct pool *pool, struct work *work)
{
    struct entry *entry = xcalloc(1, sizeof *entry);

    entry->call.cancel = entry_free;
    entry->pool = pool;
    entry->alarm = timer_new(pool->setup.loop, on_alarm, entry);
    task_init(&entry->task, work, &pool->roster);
    DL_APPEND(pool->waiting, entry);
    review(entry);
    timer_ensure(pool->dispatch, 0);
    return &entry->call;
}

static struct entry *find_job(struct entry *list, const char *job_id)
{
    struct entry *entry;

    DL_FOREACH (list, entry)
        if (text_equal(entry->task.work->job_id, job_id))
            break;
    return entry;
}

bool pool_retry(struct pool *pool, const char *job_id, const char *why)
{
    gather(pool);
    struct entry *running = find_job(pool->running, job_id);
    struct entry *entry = running ? running : find_job(pool->waiting, job_id);

    if (!entry)
        return false;
    if (running)
        interrupt(entry, why);
    text_replace(&entry->failure, NULL);
    task_start_afresh(&entry->task, running ? entry->member : NULL);
    on_member_changed(pool, true);
    return true;
}

void pool_interrupt(struct pool *pool, const char *why)
{
    struct entry *entry, *next;

    DL_FOREACH (pool->waiting, entry)
        call_cancel(&entry->asking);
    DL_FOREACH_SAFE (pool->running, entry, next)
        interrupt(entry, why);
}

void pool_visit_stranded(struct pool *pool, void (*visit)(void *context, const struct work *work),
                         void *context)
{
    struct entry *entry, *next;

    DL_FOREACH_SAFE (pool->aside, entry, next)
        visit(context, entry->task.work);
}

void pool_hush(struct pool *pool, const char *backend, int64_t ms)
{
    struct member *member = roster_find(&pool->roster, backend);

    /* The replicas tell each other, so a delay on the way must not lengthen it. */
    if (member && member_quiet_ms(member) == 0 && ms > HUSH_MARGIN_MS) {
        member->backend->quiet_until = clock_steady_ms() + ms - HUSH_MARGIN_MS;
        member_heed_quiet(member);
    }
}

void pool_drain(struct pool *pool, const char *backend, bool drained)
{
    roster_drain(&pool->roster, backend, drained);
}

void pool_expect_work(struct pool *pool, bool expected)
{
    pool->expects_work = expected;
}

void pool_reconfigure(struct pool *pool, const struct config *config)
{
    const struct config *former = pool->setup.config;

    pool->setup.config = config_hold(config);
    roster_follow(&pool->roster, config);
    config_free(former);
    on_member_changed(pool, true);
}

struct pool *pool_new(const struct pool_setup *setup)
{
    struct pool *pool = xcalloc(1, sizeof *pool);
    uint8_t *secret = pool->roster.setup.secret;

    pool->setup = *setup;
    pool->setup.config = NULL;
    pool->alone = arbiter_alone(setup->loop);
    if (!setup->arbiter)
        pool->setup.arbiter = &pool->alone;
    pool->roster = (struct roster){.setup = {.loop = setup->loop,
                                             .arbiter = pool->setup.arbiter,
                                             .work_folder = setup->work_folder,
                                             .only_looks = setup->only_looks,
                                             .changed = on_member_changed,
                                             .context = pool},
                                   .only = setup->only};
    if (setup->identity)
        identity_derive(setup->identity, "aj-gateway backends", secret, JUDGE_SECRET_BYTES);
    else
        randombytes_buf(secret, JUDGE_SECRET_BYTES);
    pool->dispatch = timer_new(setup->loop, dispatch, pool);
    pool->look_aside = timer_new(setup->loop, dispatch, pool);
    pool_reconfigure(pool, setup->config);
    return pool;
}

void pool_free(struct pool *pool)
{
    roster_clear(&pool->roster);
    timer_free(pool->dispatch);
    timer_free(pool->look_aside);
    config_free(pool->setup.config);
    free(pool);
}
