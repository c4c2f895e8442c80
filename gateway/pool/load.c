#include "gateway/pool/load.h"

#include <utlist.h>

/* No more jobs are claimed for a backend's sake once so many in a row have been no use to it. */
#define MAX_PASSED_OVER 100

void load_note_arrival(const struct backend_list *backends, const struct task_queue *queue,
                       const struct task *task)
{
    for (size_t i = 0; i < backends->count; i++) {
        struct backend *backend = backends->items[i];
        bool is_passed_over = (queue->waiting || queue->aside) && !task_awaits(task, backend);

        backend_set_passed_over(backend, is_passed_over ? backend_passed_over(backend) + 1 : 0);
    }
}

static bool is_down(const struct backend *backend)
{
    enum health_state state = backend_status(backend)->state;

    return state == HEALTH_DOWN || state == HEALTH_ON_TRIAL;
}

static bool serves_any(const struct backend *backend, const struct task *list)
{
    const struct task *task;

    DL_FOREACH (list, task)
        if (backend_serves(backend, &task->needs))
            return true;
    return false;
}

/* Whether a job should be claimed to try a backend that is down and has no probe. */
static bool wants_new_job(const struct task_queue *queue, const struct backend *backend)
{
    const struct health *health = backend_health(backend);

    if (health_has_probe(health) || !is_down(backend) || backend_is_absent(backend) ||
        backend_passed_over(backend) >= MAX_PASSED_OVER)
        return false;
    if (failure_log_calls_for_new_job(&backend_status(backend)->failure_log))
        return !tasks_find_awaiting(queue->waiting, backend) &&
               !tasks_find_awaiting(queue->aside, backend) &&
               !tasks_find_awaiting(queue->running, backend);
    return !serves_any(backend, queue->waiting) && !serves_any(backend, queue->aside) &&
           !serves_any(backend, queue->running);
}

static void add_slots(struct slot_load *load, const struct backend *backend)
{
    load->usable += backend_usable_slots(backend);
    load->free += backend_free_slots(backend);
    load->busy += backend_busy_slots(backend);
    if (!judge_dials_in(backend_judge(backend)))
        load->shared += backend_usable_slots(backend);
}

/* What the backends have may be more than this Runner may use. */
static void apply_cap(struct slot_load *load, const struct slot_cap *cap)
{
    load->usable = MIN(load->usable, cap->max);
    load->shared = MIN(load->shared, cap->max);
    load->free = MIN(load->free, MAX(cap->max - cap->busy, 0));
}

struct pool_load load_measure(const struct backend_list *backends, const struct task_queue *queue)
{
    struct pool_load load = {.blocked = queue->blocked, .replicas = backends->arbiter->replicas};

    for (size_t i = 0; i < backends->count; i++) {
        const struct backend *backend = backends->items[i];

        if (!backend_is_capacity(backend_config(backend)))
            continue;
        if (is_down(backend) || backend_is_absent(backend)) {
            load.on_unusable += backend_attempts(backend);
            load.wants_new_job |= wants_new_job(queue, backend);
            continue;
        }
        add_slots(&load.all, backend);
        if (queue->waiting && backend_passed_over(backend) < MAX_PASSED_OVER &&
            !slots_are_reserved(backend_slots(backend)) &&
            !backend_status(backend)->is_overloaded &&
            !tasks_find_awaiting(queue->waiting, backend))
            add_slots(&load.unawaited, backend);
    }
    apply_cap(&load.all, &backends->cap);
    apply_cap(&load.unawaited, &backends->cap);
    return load;
}

static void add_type(struct string_list *types, const char *type)
{
    if (!string_list_has(types, type))
        string_list_add(types, type);
}

void load_list_types(const struct backend_list *backends, const struct task_queue *queue,
                     struct string_list *types)
{
    for (size_t i = 0; i < backends->count; i++) {
        const struct backend *backend = backends->items[i];
        const struct backend_config *config = backend_config(backend);

        if ((backend_status(backend)->state == HEALTH_DOWN && !wants_new_job(queue, backend)) ||
            backend_is_absent(backend) || !backend_is_capacity(config))
            continue;
        for (size_t k = 0; k < config->problem_types.count; k++)
            add_type(types, config->problem_types.items[k]);
    }
}
