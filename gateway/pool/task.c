/* A task goes to the best backend that has a free slot and works in its language.
 *
 * When an attempt fails, the question is whose fault it was:
 * - If other jobs failed beside it, nobody is blamed. They are all suspects, and only a few of them
 *   run side by side. One that fails in company again gets a backend to itself.
 * - If it failed alone and the backend then worked, that is a strike. The third ends the task.
 * - If the backend has not worked since, the task waits for one that does, up to `jobs.patience`.
 *   That clock stands still while all its backends are drained or outside their hours. */
#include "gateway/pool/task.h"

#include <utlist.h>

#include "protocol/base/shortage.h"
#include "protocol/base/text.h"

#define MAX_STRIKES 3
#define SHARED_FAILURES_TO_RUN_ALONE 2
#define MAX_SHARED_FAILURES 10 /* later ones are strikes, for a job that cannot be run alone */
#define SLOTS_PER_SUSPECT 4
#define CLEARLY_FASTER 1.2

/* While other backends have a language, one that lacks it is asked again only so often. */
#define LOOK_FOR_LANGUAGE_MS MINUTE_MS

struct setback {
    struct backend *backend;
    bool unfit;
    bool has_struck;

    /* Of its latest failure there. */
    bool unexplained; /* the backend has not been seen to work since */
    bool ran_alone;
    int64_t proofs; /* these three are the backend's counts at the time */
    int64_t outages;
    int64_t incident;
    struct setback *next;
};

static struct setback *setback_on(const struct task *task, const struct backend *backend)
{
    struct setback *setback;

    LL_SEARCH_SCALAR(task->setbacks.list, setback, backend, backend);
    return setback;
}

static bool could_judge(const struct task *task, const struct needs *needs,
                        const struct backend *backend)
{
    const struct setback *setback = setback_on(task, backend);

    return backend_serves(backend, needs) && !(setback && setback->unfit);
}

static enum scoring scoring_on(const struct task *task, const struct backend *backend)
{
    return task->needs.problem && backend_judge(backend)->hosts_packages ? SCORING_OWN
                                                                         : backend_scoring(backend);
}

bool task_suits_scoring(const struct task *task, const struct backend *backend)
{
    struct needs unbound = task->needs;
    const struct backend *first = NULL;

    if (!task->needs.takes_grader || !task->backends->has_grader)
        return true;
    unbound.backend = NULL;
    for (size_t i = 0; i < task->backends->count; i++) {
        const struct backend *other = task->backends->items[i];

        if ((!first || backend_decides_scoring_before(other, first)) &&
            could_judge(task, &unbound, other))
            first = other;
    }
    if (first && backend_scoring(first) == SCORING_UNKNOWN)
        return backend_config(backend)->kind == ADAPTER_GRADER;
    return !first || backend_scoring(backend) == SCORING_UNKNOWN ||
           scoring_on(task, backend) == scoring_on(task, first);
}

static bool is_candidate(const struct task *task, const struct backend *backend)
{
    return could_judge(task, &task->needs, backend) &&
           (task->needs.backend || task_suits_scoring(task, backend));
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

/* Whether the judge lacked the task's language when it was last asked, which was before `time`. */
static bool may_have_got_language(const struct task *task, const struct backend *backend,
                                  int64_t time)
{
    return backend_lacks_only_language(backend, &task->needs) && !backend_is_absent(backend) &&
           health_languages_seen_at(backend_health(backend)) < time;
}

static enum prospect prospect_on(const struct task *task, const struct backend *backend)
{
    struct error why;

    if (!is_candidate(task, backend) || backend_status(backend)->state == HEALTH_DOWN ||
        backend_is_absent(backend) || is_broken_on(task, backend) ||
        backend_readiness(backend, &task->needs, &why) == READINESS_ABSENT)
        return PROSPECT_NONE;
    /* While others have its slots, it has no chance to show this gateway that it works. */
    if (slots_are_awaited(backend_slots(backend)) && !judge_quiet_ms(backend_judge(backend)))
        return PROSPECT_GOOD;
    return backend_status(backend)->is_overloaded || judge_quiet_ms(backend_judge(backend)) ||
                   backend_status(backend)->state == HEALTH_ON_TRIAL
               ? PROSPECT_POOR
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

/* Suspects. */

/* The slots of a judge that stores submissions are held for long, and machines that dial in run
 * one job each. */
static bool can_be_emptied(const struct backend *backend)
{
    return backend_config(backend)->slots > 1 &&
           !judge_stores_submissions(backend_judge(backend)) &&
           !judge_dials_in(backend_judge(backend));
}

/* Another gateway's job may have failed beside it unseen, so the last strike is earned alone. */
static bool needs_lone_last_strike(const struct task *task, const struct backend *backend)
{
    const struct arbiter *arbiter = task->backends->arbiter;

    return task->setbacks.strikes == MAX_STRIKES - 1 && arbiter->replicas + arbiter->peers > 1 &&
           can_be_emptied(backend);
}

/* Where some runs went on through a failure, the judge did not crash, and emptying it is no use. */
static bool may_have_crashed_judge(const struct task *task)
{
    const struct setback *setback;

    LL_FOREACH (task->setbacks.list, setback)
        if (setback->incident > backend_status(setback->backend)->failure_log.survived_incident)
            return true;
    return false;
}

enum slot_kind task_slot_kind(const struct task *task, const struct backend *backend)
{
    int shared = task->setbacks.shared_failures;

    if (task->needs.backend)
        return SLOT_DUE;
    if (task->reserved || needs_lone_last_strike(task, backend) ||
        (shared >= SHARED_FAILURES_TO_RUN_ALONE && can_be_emptied(backend) &&
         may_have_crashed_judge(task)))
        return SLOT_ALONE;
    return shared && !judge_stores_submissions(backend_judge(backend)) ? SLOT_SUSPECT
                                                                       : SLOT_ORDINARY;
}

static bool has_room_for_kind(const struct backend *backend, enum slot_kind kind)
{
    const struct slots *slots = backend_slots(backend);

    if (kind == SLOT_ALONE)
        return slots_can_be_reserved(slots);
    return kind != SLOT_SUSPECT || slots_of_kind(slots, SLOT_SUSPECT) <
                                       MAX(backend_capacity(backend) / SLOTS_PER_SUSPECT, 1);
}

void task_end_reservation(struct task *task)
{
    if (task->reserved)
        slots_end_reservation(backend_slots(task->reserved));
    task->reserved = NULL;
}

/* The reserved backend, once it is empty. */
static struct backend *await_reserved(struct task *task)
{
    struct backend *backend = task->reserved;

    if (!backend_usable_slots(backend) || language_state_on(task, backend) != LANGUAGE_WORKING) {
        task_end_reservation(task);
        return NULL;
    }
    return backend_busy_slots(backend) || slots_are_paused(backend_slots(backend)) ? NULL : backend;
}

/* Blame. */

static void strike(struct task *task, struct setback *setback)
{
    if (setback->ran_alone || !needs_lone_last_strike(task, setback->backend)) {
        task->setbacks.strikes++;
        setback->has_struck = true;
    }
}

/* Without a probe, the proof that a backend works may never come. None is needed for a job that
 * has failed where others passed already, or where there will be no other job. */
static bool is_backend_cleared(const struct task *task, const struct setback *setback)
{
    const struct health_status *status = backend_status(setback->backend);

    return status->proofs > setback->proofs ||
           (!health_has_probe(backend_health(setback->backend)) && status->state == HEALTH_UP &&
            !task->setbacks.paused_until && (task->setbacks.strikes || task->backends->is_one_off));
}

/* A failure is the job's own if no other job shared it, and the backend has worked after it, in the
 * job's language. */
static void assign_blame(struct task *task)
{
    struct setbacks *setbacks = &task->setbacks;
    struct setback *setback;

    LL_FOREACH (setbacks->list, setback) {
        const struct health_status *status = backend_status(setback->backend);

        if (!setback->unexplained)
            continue;
        if (status->failure_log.shared_incident >= setback->incident && !setback->ran_alone &&
            setbacks->shared_failures < MAX_SHARED_FAILURES) {
            setback->unexplained = false;
            setbacks->shared_failures++;
            setbacks->has_done_harm = true;
        } else if (is_backend_cleared(task, setback)) {
            setback->unexplained = false;
            setbacks->has_done_harm |= status->outages > setback->outages;
            if (!is_broken_on(task, setback->backend))
                strike(task, setback);
        }
    }
}

/* Strikes on a backend that fails good jobs too prove too little to deny a job its deliveries. */
static bool is_culprit(const struct task *task)
{
    const struct setback *setback;

    LL_FOREACH (task->setbacks.list, setback)
        if (setback->has_struck &&
            failure_log_is_unreliable(&backend_status(setback->backend)->failure_log))
            return false;
    return task->setbacks.has_done_harm;
}

void task_note_result(const struct task *task)
{
    const struct setback *setback;

    backend_note_inputs(task->backend, task->inputs);
    LL_FOREACH (task->setbacks.list, setback)
        if (setback->has_struck)
            health_note_wrong_blame(backend_health(setback->backend));
}

/* Routing. */

/* Machines that dial in seem free until the adapter has their work, so that goes one by one. */
static bool has_free_machine(const struct task *task, const struct backend *backend)
{
    struct error why;

    return !backend_judge(backend)->calls->readiness ||
           (!slots_in_stage(backend_slots(backend), SLOT_STARTING) &&
            backend_readiness(backend, &task->needs, &why) == READINESS_FREE);
}

static bool is_avoided(const struct task *task, const struct backend *backend)
{
    return text_equal(backend_config(backend)->name, task->avoided);
}

/* Times of different programs say nothing about each other. */
static bool is_clearly_faster(const struct backend *a, const struct backend *b)
{
    const struct speed *of_a = &backend_status(a)->sickness.speed,
                       *of_b = &backend_status(b)->sickness.speed;

    return of_a->language && of_b->language &&
           of_a->language->language->family == of_b->language->language->family &&
           (double)of_a->time_ms / backend_time_factor(a) * CLEARLY_FASTER <
               (double)of_b->time_ms / backend_time_factor(b);
}

/* Whether it should rather wait for another backend. */
static bool is_second_choice(const struct task *task, const struct backend *backend)
{
    bool is_unwanted = is_avoided(task, backend) || backend_status(backend)->sickness.is_sick;

    for (size_t i = 0; (is_unwanted || task->prefers_fastest) && i < task->backends->count; i++) {
        const struct backend *other = task->backends->items[i];

        if (other != backend && !setback_on(task, other) &&
            !backend_status(other)->sickness.is_sick && prospect_on(task, other) == PROSPECT_GOOD &&
            (is_unwanted || (!is_avoided(task, other) && is_clearly_faster(other, backend))))
            return true;
    }
    return false;
}

static bool can_take_now(const struct task *task, const struct backend *backend)
{
    if (setback_on(task, backend) && task->setbacks.paused_until)
        return false;
    /* What a judge has is watched over whatever its state, and needs no more room there. */
    if (task->needs.backend)
        return !slots_are_paused(backend_slots(backend)) || judge_quiet_ms(backend_judge(backend));
    return backend_free_slots(backend) > 0 &&
           language_state_on(task, backend) == LANGUAGE_WORKING &&
           has_free_machine(task, backend) &&
           has_room_for_kind(backend, task_slot_kind(task, backend)) &&
           !is_second_choice(task, backend);
}

/* First one that has not set it back, then the better priority, then one that has its
 * inputs, then the lighter load. */
static bool is_better(const struct task *task, const struct backend *a, const struct backend *b)
{
    bool a_failed = setback_on(task, a) != NULL;

    if (a_failed != (setback_on(task, b) != NULL))
        return !a_failed;
    if (backend_config(a)->priority != backend_config(b)->priority)
        return backend_config(a)->priority < backend_config(b)->priority;
    if (backend_has_inputs(a, task->inputs) != backend_has_inputs(b, task->inputs))
        return backend_has_inputs(a, task->inputs);
    return backend_busy_slots(a) * backend_config(b)->slots <
           backend_busy_slots(b) * backend_config(a)->slots;
}

/* A compiler may have been installed since. That is always looked into before a job is failed. */
static void look_for_language(const struct task *task, bool has_candidate)
{
    int64_t time = has_candidate ? clock_steady_ms() - LOOK_FOR_LANGUAGE_MS : task->submitted_at;

    for (size_t i = 0; i < task->backends->count; i++)
        if (may_have_got_language(task, task->backends->items[i], time))
            backend_try_language(task->backends->items[i],
                                 language_on(task, task->backends->items[i]));
}

static struct backend *find_best_backend(const struct task *task)
{
    struct backend *best = NULL;
    int64_t awaited_priority = INT64_MAX;
    size_t candidates = 0;

    for (size_t i = 0; i < task->backends->count; i++) {
        struct backend *backend = task->backends->items[i];
        const struct backend_language *language = language_on(task, backend);

        if (!is_candidate(task, backend))
            continue;
        candidates++;
        backend_try_language(backend, language);
        if (can_take_now(task, backend) && (!best || is_better(task, backend, best)))
            best = backend;
        if (!backend_is_absent(backend) && !is_avoided(task, backend) &&
            health_is_preparing(backend_health(backend), language) &&
            backend_config(backend)->priority < awaited_priority)
            awaited_priority = backend_config(backend)->priority;
    }
    if (candidates < task->backends->count)
        look_for_language(task, candidates > 0);
    /* Overflow is for when the better tier is full, not for while it warms up. */
    return best && backend_config(best)->priority <= awaited_priority ? best : NULL;
}

struct backend *task_choose(struct task *task)
{
    assign_blame(task);
    if (task->setbacks.strikes >= MAX_STRIKES)
        return NULL;
    if (!task->reserved) {
        struct backend *best = find_best_backend(task);

        if (!best || task_slot_kind(task, best) != SLOT_ALONE)
            return best;
        task->reserved = best;
        slots_reserve(backend_slots(best));
    }
    return await_reserved(task);
}

bool task_awaits(const struct task *task, const struct backend *backend)
{
    return !setback_on(task, backend) && !task->avoided && is_candidate(task, backend) &&
           !is_broken_on(task, backend) && task_slot_kind(task, backend) == SLOT_ORDINARY;
}

/* Setbacks and patience. */

static struct setback *ensure_setback(struct task *task, struct backend *backend)
{
    struct setback *setback = setback_on(task, backend);

    if (!setback) {
        setback = xcalloc(1, sizeof *setback);
        setback->backend = backend;
        LL_PREPEND(task->setbacks.list, setback);
    }
    return setback;
}

void task_start_afresh(struct task *task, struct backend *backend)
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

    if (task->reserved == backend)
        task_end_reservation(task);
    if (setback)
        LL_DELETE(task->setbacks.list, setback);
    free(setback);
}

static bool has_lost_language(const struct task *task, const struct backend *backend)
{
    return backend_config(backend)->kind == ADAPTER_EXECUTOR &&
           !judge_offers(backend_judge(backend), language_on(task, backend));
}

void task_note_setback(struct task *task, enum outcome outcome, const char *why)
{
    struct backend *backend = task->backend;
    const struct health_status *status = backend_status(backend);
    int64_t took_ms = clock_steady_ms() - task->attempt_began;
    struct setback *setback = ensure_setback(task, backend);
    bool is_blameless = task->attempt->is_blameless || shortage_since(task->attempt_began);

    assign_blame(task);
    /* A judge that has lost the language is not unfit for good. */
    setback->unfit = outcome == OUTCOME_UNFIT && !has_lost_language(task, backend);
    if (outcome == OUTCOME_FAILED && !is_blameless) {
        setback->unexplained = true;
        setback->ran_alone = task->reserved != NULL;
        setback->proofs = status->proofs;
        setback->outages = task->outages_at_start;
        setback->incident = status->failure_log.incident;
    }
    free(task->setbacks.last);
    task->setbacks.last =
        xasprintf("%s %s: %s", backend_config(backend)->name, outcome_verb(outcome), why);

    /* No probe will ever explain these, so only patience can end a series of them. */
    bool inexplicable =
        outcome == OUTCOME_BUSY ||
        (outcome == OUTCOME_FAILED && (is_blameless || !health_has_probe(backend_health(backend))));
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

bool task_awaits_absent_only(const struct task *task)
{
    bool has_candidate = false;

    for (size_t i = 0; i < task->backends->count; i++) {
        const struct backend *backend = task->backends->items[i];

        if (!is_candidate(task, backend))
            continue;
        if (!backend_is_absent(backend))
            return false;
        has_candidate = true;
    }
    return has_candidate;
}

static void explain_obstacle(const struct task *task, const struct backend *backend,
                             struct error *why)
{
    if (backend_is_absent(backend))
        error_set(why, backend_is_drained(backend) ? "it is drained" : "it is outside its hours");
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
    for (size_t i = 0; i < task->backends->count; i++)
        if (may_have_got_language(task, task->backends->items[i], task->submitted_at))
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

    assign_blame(task);
    task->is_culprit = task->setbacks.strikes >= MAX_STRIKES && is_culprit(task);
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

struct task *tasks_find_awaiting(struct task *list, const struct backend *backend)
{
    struct task *task;

    DL_FOREACH (list, task)
        if (task_awaits(task, backend))
            break;
    return task;
}
