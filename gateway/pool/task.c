#include "gateway/pool/task.h"

#include <utlist.h>

#include "protocol/base/shortage.h"

#define MAX_STRIKES 3

struct setback {
    const struct backend *backend;
    bool unfit;
    bool unexplained; /* it failed there, and the backend has not been seen to work since */
    int64_t proofs;   /* the backend's, at the failure */
    struct setback *next;
};

static struct setback *setback_on(const struct task *task, const struct backend *backend)
{
    struct setback *setback;

    LL_SEARCH_SCALAR(task->setbacks.list, setback, backend, backend);
    return setback;
}

static bool is_candidate(const struct task *task, const struct backend *backend)
{
    const struct setback *setback = setback_on(task, backend);

    return backend_serves(backend, &task->needs) && !(setback && setback->unfit);
}

static const struct backend_language *language_on(const struct task *task,
                                                  const struct backend *backend)
{
    return backend_language(backend, task->needs.language);
}

static enum language_state language_state_on(const struct task *task, const struct backend *backend)
{
    return health_of_language(backend_health(backend), language_on(task, backend));
}

static bool is_broken_on(const struct task *task, const struct backend *backend)
{
    enum language_state state = language_state_on(task, backend);

    return state == LANGUAGE_BROKEN || state == LANGUAGE_DUE;
}

static enum prospect prospect_on(const struct task *task, const struct backend *backend)
{
    struct error why;

    if (!is_candidate(task, backend) || backend_status(backend)->state == HEALTH_DOWN ||
        backend_is_drained(backend) || is_broken_on(task, backend) ||
        backend_readiness(backend, &task->needs, &why) == READINESS_ABSENT)
        return PROSPECT_NONE;
    return backend_status(backend)->is_overloaded || judge_quiet_ms(backend_judge(backend)) ||
                   backend_status(backend)->state == HEALTH_ON_TRIAL
               ? PROSPECT_DOUBTFUL
               : PROSPECT_GOOD;
}

static bool has_fresh_prospect(const struct task *task)
{
    for (size_t i = 0; i < task->backends->count; i++)
        if (!setback_on(task, task->backends->items[i]) &&
            prospect_on(task, task->backends->items[i]) == PROSPECT_GOOD)
            return true;
    return false;
}

/* Machines that dial in seem free until the adapter has their work, so that goes one by one. */
static bool has_free_machine(const struct task *task, const struct backend *backend)
{
    struct error why;

    return !backend_judge(backend)->calls->readiness ||
           (!slots_in_stage(backend_slots(backend), SLOT_STARTING) &&
            backend_readiness(backend, &task->needs, &why) == READINESS_FREE);
}

static bool can_take_now(const struct task *task, const struct backend *backend)
{
    if (setback_on(task, backend) && task->setbacks.paused_until)
        return false;
    /* What a judge has is watched over whatever its state, and needs no more room there. */
    if (task->needs.backend)
        return !slots_are_paused(backend_slots(backend)) || judge_quiet_ms(backend_judge(backend));
    return backend_free_slots(backend) > 0 &&
           language_state_on(task, backend) == LANGUAGE_WORKING && has_free_machine(task, backend);
}

/* First one that has not set it back, then the better priority, then the lighter load. */
static bool is_better(const struct task *task, const struct backend *a, const struct backend *b)
{
    bool a_failed = setback_on(task, a) != NULL;

    if (a_failed != (setback_on(task, b) != NULL))
        return !a_failed;
    if (backend_config(a)->priority != backend_config(b)->priority)
        return backend_config(a)->priority < backend_config(b)->priority;
    return backend_busy_slots(a) * backend_config(b)->slots <
           backend_busy_slots(b) * backend_config(a)->slots;
}

/* A failure is the job's own once the backend has worked after it, in the job's language. */
static void count_strikes(struct task *task)
{
    struct setback *setback;

    LL_FOREACH (task->setbacks.list, setback) {
        if (setback->unexplained && backend_status(setback->backend)->proofs > setback->proofs) {
            setback->unexplained = false;
            task->setbacks.strikes += !is_broken_on(task, setback->backend);
        }
    }
}

struct backend *task_choose(struct task *task)
{
    struct backend *best = NULL;
    int64_t awaited_priority = INT64_MAX;

    count_strikes(task);
    if (task->setbacks.strikes >= MAX_STRIKES)
        return NULL;
    for (size_t i = 0; i < task->backends->count; i++) {
        struct backend *backend = task->backends->items[i];
        const struct backend_language *language = language_on(task, backend);

        if (!is_candidate(task, backend))
            continue;
        backend_try_language(backend, language);
        if (can_take_now(task, backend) && (!best || is_better(task, backend, best)))
            best = backend;
        if (!backend_is_drained(backend) &&
            health_is_preparing(backend_health(backend), language) &&
            backend_config(backend)->priority < awaited_priority)
            awaited_priority = backend_config(backend)->priority;
    }
    /* Overflow is for when the better tier is full, not for while it warms up. */
    return best && backend_config(best)->priority <= awaited_priority ? best : NULL;
}

static struct setback *ensure_setback(struct task *task, const struct backend *backend)
{
    struct setback *setback = setback_on(task, backend);

    if (!setback) {
        setback = xcalloc(1, sizeof *setback);
        setback->backend = backend;
        LL_PREPEND(task->setbacks.list, setback);
    }
    return setback;
}

void task_start_afresh(struct task *task, const struct backend *backend)
{
    struct setback *setback, *next;

    LL_FOREACH_SAFE (task->setbacks.list, setback, next)
        free(setback);
    free(task->setbacks.last);
    task->setbacks = (struct setbacks){.pauses = BACKOFF_QUICK};
    if (backend)
        ensure_setback(task, backend);
}

void task_forget(struct task *task, const struct backend *backend)
{
    struct setback *setback = setback_on(task, backend);

    if (setback)
        LL_DELETE(task->setbacks.list, setback);
    free(setback);
}

void task_note_setback(struct task *task, enum outcome outcome, const char *why)
{
    const struct backend *backend = task->backend;
    int64_t took_ms = clock_steady_ms() - task->attempt_began;
    struct setback *setback = ensure_setback(task, backend);
    bool ran_short = shortage_since(task->attempt_began);

    count_strikes(task);
    setback->unfit = outcome == OUTCOME_UNFIT;
    if (outcome == OUTCOME_FAILED && !ran_short) {
        setback->unexplained = true;
        setback->proofs = backend_status(backend)->proofs;
    }
    free(task->setbacks.last);
    task->setbacks.last =
        xasprintf("%s %s: %s", backend_config(backend)->name, outcome_verb(outcome), why);

    /* No probe will ever explain these, so only patience can end a series of them. */
    bool inexplicable =
        outcome == OUTCOME_BUSY ||
        (outcome == OUTCOME_FAILED && (ran_short || !health_has_probe(backend_health(backend))));
    task->setbacks.pause_starves = inexplicable && !has_fresh_prospect(task);
    if (task->setbacks.pause_starves)
        task->setbacks.starved_ms += took_ms;
    task->setbacks.paused_until = clock_steady_ms() + backoff_next(&task->setbacks.pauses, 0);
}

enum prospect task_prospect(const struct task *task)
{
    enum prospect best = PROSPECT_NONE;

    for (size_t i = 0; i < task->backends->count && best != PROSPECT_GOOD; i++)
        best = MAX(best, prospect_on(task, task->backends->items[i]));
    return best;
}

static void explain_obstacle(const struct task *task, const struct backend *backend,
                             struct error *why)
{
    if (backend_is_drained(backend))
        error_set(why, "it is drained");
    else if (backend_status(backend)->state != HEALTH_UP ||
             backend_readiness(backend, &task->needs, why) != READINESS_ABSENT)
        error_set(
            why, "%s",
            is_broken_on(task, backend)
                ? health_explain_language(backend_health(backend), language_on(task, backend)).text
                : backend_status(backend)->last_error.text);
}

static void explain_starvation(const struct task *task, const struct backend *candidate,
                               int64_t patience_ms, struct error *reason)
{
    if (task->setbacks.last) {
        error_set(reason, "%s", task->setbacks.last);
    } else {
        explain_obstacle(task, candidate, reason);
        error_prefix(reason, "%s", backend_config(candidate)->name);
    }
    error_set(reason, "no working backend for %s; %s", clock_format_duration(patience_ms).text,
              reason->text);
}

void task_set_starving(struct task *task, bool starving)
{
    int64_t now = clock_steady_ms();

    if (task->setbacks.starving_since)
        task->setbacks.starved_ms += now - task->setbacks.starving_since;
    task->setbacks.starving_since = starving ? now : 0;
}

static const struct backend *first_candidate(const struct task *task)
{
    for (size_t i = 0; i < task->backends->count; i++)
        if (is_candidate(task, task->backends->items[i]))
            return task->backends->items[i];
    return NULL;
}

static void explain_no_candidate(const struct task *task, struct error *reason)
{
    const struct needs *needs = &task->needs;
    const char *judge = needs->backend ? needs->backend : needs->judge;

    if (task->setbacks.last)
        error_set(reason, "no backend can judge this job; %s", task->setbacks.last);
    else if (needs->interactor_language)
        error_set(
            reason,
            "every backend is unfit: the problem has an interactor, and none can join a program in "
            "%s to one in %s. go-judge can, and a `command` executor with `interactive: true`",
            needs->language, needs->interactor_language);
    else
        error_set(reason, "no backend%s%s takes %s %s%s", judge ? " called " : "",
                  judge ? judge : "", needs->problem_type,
                  needs->language ? "in the language " : "without a language",
                  needs->language ? needs->language : "");
}

bool task_is_hopeless(struct task *task, int64_t patience_ms, struct error *reason)
{
    const struct backend *candidate = first_candidate(task);

    count_strikes(task);
    if (!candidate)
        explain_no_candidate(task, reason);
    else if (task->setbacks.strikes >= MAX_STRIKES)
        error_set(reason, "it failed %d times on backends that otherwise work; at last, %s",
                  task->setbacks.strikes, task->setbacks.last);
    else if (!task->setbacks.starving_since || task->setbacks.starved_ms < patience_ms)
        return false;
    else
        explain_starvation(task, candidate, patience_ms, reason);
    return true;
}
