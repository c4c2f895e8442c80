/* A submitted task joins the queue. Whenever anything changes, dispatch() goes through the queue,
 * oldest first, and asks for a slot for each task that a backend can take now. With the slot the
 * task's attempt starts, and its result ends the task.
 *
 * When something goes wrong:
 * - An attempt that gives no result puts the task back at the head of the queue.
 * - If other gateways hold all the slots, the task keeps its place and asks again.
 * - A task that no backend can take for now is set aside, so that it costs nothing when a slot
 * comes free. It is looked at again when health changes.
 * - A task that task.c finds hopeless ends with the reason. */
#include "gateway/pool/pool.h"

#include <utlist.h>

#include "protocol/base/text.h"
#include "protocol/base/timer.h"
#include "protocol/problem/package.h"

/* With replicas, a task that no backend here is meant for waits this long for one to take it. */
#define HAND_OVER_MS (6 * SECOND_MS)

#define QUIET_MARGIN_MS 50

/* A blocked task can be waiting for a free slot to probe its language in. */
#define LOOK_ASIDE_MS 500

struct pool {
    struct pool_setup setup;
    struct arbiter alone;
    struct backend_list backends;
    struct task_queue queue;
    struct vouch_queue losses;
    struct timer *dispatch;
    struct timer *look_aside;
    bool reviews_all;
    bool expects_work;
    uint64_t version;
};

/* The queue. */

static void plan_dispatch(void *context, bool reviews_all)
{
    struct pool *pool = context;

    pool->version++;
    pool->reviews_all |= reviews_all;
    timer_ensure(pool->dispatch, 0);
}

static void set_blocked(struct task *task, bool is_blocked)
{
    if (!task->needs.shadow)
        task->pool->queue.blocked += is_blocked - task->is_blocked;
    task->is_blocked = is_blocked;
}

static void stop_waiting(struct task *task)
{
    set_blocked(task, false);
    task_set_starving(task, false);
    timer_stop(task->alarm);
}

static void leave_queue(struct task *task)
{
    struct task **list = task->is_set_aside ? &task->pool->queue.aside : &task->pool->queue.waiting;

    DL_DELETE(*list, task);
    call_cancel(&task->asking);
    stop_waiting(task);
}

static void set_aside(struct task *task)
{
    DL_DELETE(task->pool->queue.waiting, task);
    DL_APPEND(task->pool->queue.aside, task);
    task->is_set_aside = true;
}

/* Puts all waiting tasks in one list, until the next dispatch. */
static void gather(struct pool *pool)
{
    struct task *task;

    DL_FOREACH (pool->queue.aside, task)
        task->is_set_aside = false;
    DL_CONCAT(pool->queue.aside, pool->queue.waiting);
    pool->queue.waiting = pool->queue.aside;
    pool->queue.aside = NULL;
}

/* After its attempt has ended or been cancelled. */
static void rejoin_queue(struct task *task, bool at_end)
{
    struct pool *pool = task->pool;

    DL_DELETE(pool->queue.running, task);
    task->attempt = NULL;
    task_end_reservation(task);
    if (at_end)
        DL_APPEND(pool->queue.waiting, task);
    else
        DL_PREPEND(pool->queue.waiting, task);
    timer_set(task->alarm, 0);
}

static void cancel_attempt(struct task *task)
{
    struct call *call = &task->attempt->call;

    call_cancel(&call);
    rejoin_queue(task, false);
}

static void remove_task(struct call *call)
{
    struct task *task = (struct task *)call;

    if (task->attempt)
        cancel_attempt(task);
    task->pool->version++;
    leave_queue(task);
    task_end_reservation(task);
    timer_free(task->alarm);
    task_start_afresh(task, NULL);
    text_replace(&task->failure, NULL);
}

/* `done` may free the task, so it comes last. */
static void end_task(struct task *task)
{
    char *failure = xstrdup(task->failure);

    remove_task(&task->call);
    task->done(task->context, failure);
    free(failure);
}

/* Attempts. */

static struct call *start_attempt(void *context, struct attempt *attempt)
{
    struct task *task = context;

    return task->start(task->context, attempt);
}

static void on_attempt_ended(void *context, enum outcome outcome, const char *why)
{
    struct task *task = context;

    if (outcome == OUTCOME_DONE) {
        task_note_result(task);
        rejoin_queue(task, true);
        end_task(task);
        return;
    }
    task_note_setback(task, outcome, why);
    /* Where nothing tells whether the job is to blame, others get their turn before it. */
    rejoin_queue(task, task->setbacks.pause_starves);
    task->set_back(task->context, backend_config(task->backend)->name, task->setbacks.last);
}

static void tell_withdrawal(struct task *task, const char *why)
{
    const char *backend = backend_config(task->backend)->name;
    struct error note;

    error_set(&note, "taken off %s: %s", backend, why);
    task->set_back(task->context, backend, note.text);
}

static void on_attempt_withdrawn(void *task, const char *why)
{
    rejoin_queue(task, false);
    tell_withdrawal(task, why);
}

static void interrupt(struct task *task, const char *why)
{
    cancel_attempt(task);
    tell_withdrawal(task, why);
}

static void on_slot_answered(void *context, struct slot *slot)
{
    struct task *task = context;

    task->asking = NULL;
    /* The backend may have been taken out while the arbiter was being asked. */
    if (!slot || (!task->needs.backend && !backend_usable_slots(task->backend))) {
        slot_free(slot);
        timer_set(task->alarm, 0);
        return;
    }
    leave_queue(task);
    DL_APPEND(task->pool->queue.running, task);
    task->attempt_began = clock_steady_ms();
    task->outages_at_start = backend_status(task->backend)->outages;
    task->attempt =
        attempt_start(&(struct attempt_setup){.backend = task->backend,
                                              .slot = slot,
                                              .job_id = task->job_id,
                                              .language = task->needs.language,
                                              .is_job_to_blame = task->setbacks.strikes > 0,
                                              .start = start_attempt,
                                              .done = on_attempt_ended,
                                              .withdrawn = on_attempt_withdrawn,
                                              .context = task});
}

/* Dispatch. */

static bool place(struct task *task)
{
    task->backend = task->failure ? NULL : task_choose(task);
    if (!task->backend)
        return false;
    stop_waiting(task);
    task->asking = slot_ask(backend_slots(task->backend), task->job_id,
                            task_slot_kind(task, task->backend), on_slot_answered, task);
    return true;
}

/* `unplaced` is of the latest task with no past that found no slot, as its like would not either.
 */
static bool try_to_place(struct task *task, const struct needs **unplaced)
{
    bool has_past = task->setbacks.last || task->setbacks.list || task->failure || task->avoided;

    if (!has_past && *unplaced && needs_equal(&task->needs, *unplaced))
        return false;
    if (place(task))
        return true;
    if (!has_past)
        *unplaced = &task->needs;
    return false;
}

static bool may_be_handed_over(const struct task *task)
{
    return task->pool->setup.arbiter->replicas > 1 && !pool_serves(task->pool, &task->needs);
}

/* Looks at the prospects of a task that still waits, and sets its alarm. Giving up is left to the
 * alarm, so that no caller's code runs while the queue is being walked. */
static void review(struct task *task)
{
    const struct setbacks *setbacks = &task->setbacks;
    int64_t patience_ms = task->pool->setup.config->jobs.patience_ms;
    int64_t alarm_ms =
        setbacks->paused_until ? setbacks->paused_until - clock_steady_ms() : INT64_MAX;
    enum prospect prospect = task_prospect(task);
    bool is_planned = prospect == PROSPECT_NONE && task->pool->setup.awaits_absences &&
                      !task->needs.shadow && task_awaits_absent_only(task);
    struct error reason;

    set_blocked(task, prospect == PROSPECT_NONE);
    task_set_starving(task, !is_planned && (prospect != PROSPECT_GOOD ||
                                            (setbacks->paused_until && setbacks->pause_starves)));
    if (setbacks->starving_since)
        alarm_ms = MIN(alarm_ms, patience_ms - setbacks->starved_ms);

    if (!task->failure && task_is_hopeless(task, patience_ms, &reason))
        task->failure = xstrdup(reason.text);
    if (task->failure)
        timer_set(task->alarm, may_be_handed_over(task) ? HAND_OVER_MS - setbacks->starved_ms : 0);
    else if (alarm_ms != INT64_MAX)
        timer_set(task->alarm, alarm_ms);
    else
        timer_stop(task->alarm);
}

static void on_task_alarm(void *context)
{
    struct task *task = context;

    if (clock_steady_ms() >= task->setbacks.paused_until)
        task->setbacks.paused_until = 0;
    if (task->failure)
        end_task(task);
    else
        plan_dispatch(task->pool, true);
}

/* What a judge has stored can as well be watched with its new settings, such as a new password. */
static void move_watches(struct pool *pool)
{
    struct task *task, *next;

    DL_FOREACH_SAFE (pool->queue.running, task, next) {
        const struct backend_context *former = backend_context(task->backend);
        const struct backend *successor = former->is_retired && task->attempt->only_watches
                                              ? backend_list_find(&pool->backends, former->name)
                                              : NULL;

        if (successor && sha256_equal(&backend_config(successor)->site, &former->config->site))
            interrupt(task, "its settings have changed");
    }
}

static void forget_backend(void *context, const struct backend *backend)
{
    struct pool *pool = context;
    struct task *task;

    vouch_forget(&pool->losses, backend);
    gather(pool);
    DL_FOREACH (pool->queue.waiting, task)
        task_forget(task, backend);
    DL_FOREACH (pool->queue.running, task)
        task_forget(task, backend);
}

/* The jobs that put a backend down may be what is wrong, so it is tried with another if it can be.
 */
static void put_trials_first(struct pool *pool)
{
    for (size_t i = 0; i < pool->backends.count; i++) {
        const struct backend *backend = pool->backends.items[i];
        struct task *task = backend_status(backend)->state == HEALTH_ON_TRIAL
                                ? tasks_find_awaiting(pool->queue.waiting, backend)
                                : NULL;

        if (task) {
            DL_DELETE(pool->queue.waiting, task);
            DL_PREPEND(pool->queue.waiting, task);
        }
    }
}

static void dispatch(void *context)
{
    struct pool *pool = context;
    bool reviews_all = pool->reviews_all;
    const struct needs *unplaced = NULL;
    int64_t free_slots = 0;
    struct task *task, *next;

    pool->reviews_all = false;
    if (pool->backends.retired) {
        move_watches(pool);
        backend_list_close_idle(&pool->backends, forget_backend);
    }
    /* Checks that are due go before jobs, or a backlog would never leave them a slot. */
    vouch_review(&pool->losses, false);
    for (size_t i = 0; i < pool->backends.count; i++) {
        health_check_if_due(backend_health(pool->backends.items[i]), NULL, false);
        free_slots += backend_free_slots(pool->backends.items[i]);
    }
    if (reviews_all || (free_slots > 0 && !timer_is_set(pool->look_aside)))
        gather(pool);
    bool looks_at_all = !pool->queue.aside;
    put_trials_first(pool);

    DL_FOREACH_SAFE (pool->queue.waiting, task, next) {
        bool is_bound = task->needs.backend || task->reserved;

        if (task->asking)
            continue;
        if ((free_slots > 0 || is_bound) && try_to_place(task, &unplaced))
            free_slots -= !is_bound;
        else if (reviews_all || task->setbacks.list)
            review(task);
        if (task->is_blocked && !is_bound)
            set_aside(task);
    }
    /* A place in a line that nobody will use would keep a slot from the other gateways. */
    for (size_t i = 0; !pool->queue.waiting && i < pool->backends.count; i++)
        slots_stop_awaiting(backend_slots(pool->backends.items[i]));
    if (!pool->expects_work)
        vouch_review(&pool->losses, true);
    if (looks_at_all && pool->queue.aside)
        timer_set(pool->look_aside, LOOK_ASIDE_MS);
    if (pool->setup.changed)
        pool->setup.changed(pool->setup.context);
}

/* What the pool is told. */

static void join_queue(struct task_queue *queue, struct task *task)
{
    struct task *next = task->is_follow_up ? queue->waiting : NULL;

    while (next && next->is_follow_up)
        next = next->next;
    DL_PREPEND_ELEM(queue->waiting, next, task); /* at the end, if that is NULL */
}

struct call *pool_submit(struct pool *pool, struct task *task)
{
    task->call.cancel = remove_task;
    task->pool = pool;
    task->backends = &pool->backends;
    task->alarm = timer_new(pool->setup.loop, on_task_alarm, task);
    task->is_set_aside = false;
    task->submitted_at = clock_steady_ms();
    task_start_afresh(task, NULL);
    if (!task->needs.shadow)
        load_note_arrival(&pool->backends, &pool->queue, task);
    join_queue(&pool->queue, task);
    review(task);
    plan_dispatch(pool, false);
    return &task->call;
}

static struct task *find_job(struct task *list, const char *job_id)
{
    struct task *task;

    DL_FOREACH (list, task)
        if (text_equal(task->job_id, job_id))
            break;
    return task;
}

bool pool_retry(struct pool *pool, const char *job_id, const char *why)
{
    gather(pool);
    struct task *running = find_job(pool->queue.running, job_id);
    struct task *task = running ? running : find_job(pool->queue.waiting, job_id);

    if (!task)
        return false;
    if (running)
        interrupt(task, why);
    text_replace(&task->failure, NULL);
    task_start_afresh(task, running ? task->backend : NULL);
    plan_dispatch(pool, true);
    return true;
}

void pool_interrupt(struct pool *pool, bool only_sends, const char *why)
{
    struct task *task, *next;

    DL_FOREACH (pool->queue.waiting, task)
        call_cancel(&task->asking);
    DL_FOREACH_SAFE (pool->queue.running, task, next)
        if (!only_sends || judge_stores_submissions(backend_judge(task->backend)))
            interrupt(task, why);
}

void pool_keep_quiet(struct pool *pool, const char *name, int64_t ms)
{
    struct backend *backend = backend_list_find(&pool->backends, name);

    /* The replicas tell each other, so a delay on the way must not lengthen it. */
    if (backend && judge_quiet_ms(backend_judge(backend)) == 0 && ms > QUIET_MARGIN_MS) {
        backend_judge(backend)->quiet_until = clock_steady_ms() + ms - QUIET_MARGIN_MS;
        slots_heed_quiet(backend_slots(backend));
    }
}

void pool_drain(struct pool *pool, struct drains drains)
{
    backend_list_drain(&pool->backends, drains);
}

void pool_expect_work(struct pool *pool, bool expected)
{
    if (pool->expects_work && !expected && pool->losses.waits)
        plan_dispatch(pool, false);
    pool->expects_work = expected;
}

struct call *pool_vouch(struct pool *pool, const char *name, const char *language, struct loss loss,
                        vouch_fn *done, void *context)
{
    struct backend *backend = backend_list_find(&pool->backends, name);

    if (backend && backend_config(backend)->kind != ADAPTER_EXECUTOR)
        backend = NULL;
    loss.language = backend ? backend_language(backend, language) : NULL;
    plan_dispatch(pool, false);
    return vouch_wait(&pool->losses, pool->setup.loop, backend, loss, done, context);
}

void pool_note_overruling(struct pool *pool, const char *failed_on, const char *passed_on)
{
    struct backend *overruled = backend_list_find(&pool->backends, failed_on);
    struct backend *other = backend_list_find(&pool->backends, passed_on);

    if (overruled && other && overruled != other)
        health_note_overruling(backend_health(overruled), backend_health(other));
}

struct backend *pool_find(const struct pool *pool, const char *name)
{
    return backend_list_find(&pool->backends, name);
}

void pool_reconfigure(struct pool *pool, const struct config *config)
{
    const struct config *former = pool->setup.config;

    pool->setup.config = config_hold(config);
    backend_list_follow(&pool->backends, config);
    config_free(former);
    plan_dispatch(pool, true);
}

struct pool *pool_new(const struct pool_setup *setup)
{
    struct pool *pool = xcalloc(1, sizeof *pool);
    uint8_t *secret = pool->backends.secret;

    pool->setup = *setup;
    pool->setup.config = NULL;
    pool->alone = arbiter_alone(setup->loop);
    if (!setup->arbiter)
        pool->setup.arbiter = &pool->alone;
    pool->backends =
        (struct backend_list){.loop = setup->loop,
                              .arbiter = pool->setup.arbiter,
                              .work_folder = setup->work_folder,
                              .only = setup->only,
                              .only_looks = setup->only_looks,
                              .ignores_absences = setup->ignores_absences || setup->only,
                              .is_one_off = setup->is_one_off,
                              .changed = plan_dispatch,
                              .context = pool};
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
    backend_list_clear(&pool->backends);
    timer_free(pool->dispatch);
    timer_free(pool->look_aside);
    config_free(pool->setup.config);
    free(pool);
}

/* What the pool is asked. */

void pool_visit_blocked(struct pool *pool, void (*visit)(void *context, const struct task *task),
                        void *context)
{
    struct task *task, *next;

    DL_FOREACH_SAFE (pool->queue.aside, task, next)
        visit(context, task);
}

const struct backend_config *pool_find_site(const struct pool *pool, const char *name,
                                            const char *site)
{
    const struct backend *named = backend_list_find(&pool->backends, name);

    if (named && (!site || text_equal(backend_config(named)->site.hex, site)))
        return backend_config(named);
    for (size_t i = 0; i < pool->backends.count; i++)
        if (text_equal(backend_config(pool->backends.items[i])->site.hex, site))
            return backend_config(pool->backends.items[i]);
    return NULL;
}

const struct slot_request **pool_list_slots(const struct pool *pool, const char *name,
                                            size_t *count)
{
    return backend_list_slots(&pool->backends, name, count);
}

bool pool_serves(const struct pool *pool, const struct needs *needs)
{
    for (size_t i = 0; i < pool->backends.count; i++)
        if (backend_serves(pool->backends.items[i], needs))
            return true;
    return false;
}

bool pool_has(const struct pool *pool, enum adapter_kind kind, const char *problem_type)
{
    for (size_t i = 0; i < pool->backends.count; i++) {
        const struct backend_config *config = backend_config(pool->backends.items[i]);

        if (config->kind == kind && (!config->shadow || pool->setup.only) &&
            string_list_has(&config->problem_types, problem_type))
            return true;
    }
    return false;
}

static bool is_wanted_by_others(const struct pool *pool)
{
    const struct task *task;

    DL_FOREACH (pool->queue.waiting, task)
        if (!task->is_blocked && !task->asking && !task->needs.shadow)
            return true;
    return pool->expects_work;
}

static bool is_alike(const struct backend_config *a, const struct backend_config *b)
{
    return a->adapter == b->adapter && a->kind == b->kind && a->priority == b->priority &&
           text_equal(a->group, b->group);
}

struct spare_slots pool_spare_slots(struct pool *pool, const struct backend *lead,
                                    const struct needs *needs)
{
    struct spare_slots spare = {.is_for_one_test = pool->setup.arbiter->must_yield};

    if (is_wanted_by_others(pool))
        return spare;
    for (size_t i = 0; i < pool->backends.count; i++) {
        struct backend *backend = pool->backends.items[i];
        const struct backend_language *language = backend_language(backend, needs->language);

        if (!is_alike(backend_config(backend), backend_config(lead)) ||
            !backend_serves(backend, needs) || backend_status(backend)->is_overloaded ||
            backend_is_absent(backend) || backend_status(backend)->sickness.is_sick)
            continue;
        backend_try_language(backend, language);
        if (health_is_preparing(backend_health(backend), language)) {
            spare.count += backend_config(backend)->slots;
        } else if (health_of_language(backend_health(backend), language) == LANGUAGE_WORKING &&
                   backend_free_slots(backend) > 0) {
            spare.count += backend_free_slots(backend);
            if (!spare.backend || backend_busy_slots(backend) < backend_busy_slots(spare.backend))
                spare.backend = backend;
        }
    }
    spare.count = MIN(spare.count, MAX(pool->backends.cap.max - pool->backends.cap.busy, 0));
    return spare;
}

struct pool_load pool_load(const struct pool *pool)
{
    struct pool_load load = load_measure(&pool->backends, &pool->queue);

    load.on_unusable += pool->losses.jobs;
    return load;
}

void pool_list_types(const struct pool *pool, struct string_list *types)
{
    load_list_types(&pool->backends, &pool->queue, types);
    /* With every backend down nothing is claimed, not even this. */
    if (pool->setup.config->judging.output_only && types->count &&
        !string_list_has(types, OUTPUT_ONLY_TYPE) &&
        !pool_has(pool, ADAPTER_GRADER, OUTPUT_ONLY_TYPE))
        string_list_add(types, OUTPUT_ONLY_TYPE);
}

bool pool_has_free_slot(const struct pool *pool)
{
    for (size_t i = 0; i < pool->backends.count; i++) {
        const struct backend *backend = pool->backends.items[i];

        if (backend_is_capacity(backend_config(backend)) &&
            health_takes_work(backend_health(backend)) && backend_free_slots(backend) > 0)
            return true;
    }
    return false;
}

uint64_t pool_version(const struct pool *pool)
{
    return pool->version;
}

const struct config *pool_config(const struct pool *pool)
{
    return pool->setup.config;
}

const struct backend *const *pool_backends(const struct pool *pool, size_t *count)
{
    *count = pool->backends.count;
    return (const struct backend *const *)pool->backends.items;
}
