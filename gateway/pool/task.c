#include "gateway/pool/task.h"

#include <sys/param.h>
#include <utlist.h>

#include "gateway/pool/health.h"
#include "protocol/base/shortage.h"

#define MAX_STRIKES 3

struct setback {
    const struct member *member;
    bool unfit;
    bool unexplained; /* it failed there, and the backend has not been seen to work since */
    int64_t proofs;   /* the backend's, at the failure */
    struct setback *next;
};

void task_init(struct task *task, struct work *work, const struct roster *roster)
{
    *task = (struct task){.work = work, .roster = roster, .pauses = BACKOFF_QUICK};
}

void task_destroy(struct task *task)
{
    struct setback *setback, *next;

    LL_FOREACH_SAFE (task->setbacks, setback, next)
        free(setback);
    free(task->last_setback);
}

static struct setback *setback_on(const struct task *task, const struct member *member)
{
    struct setback *setback;

    LL_SEARCH_SCALAR(task->setbacks, setback, member, member);
    return setback;
}

static bool is_candidate(const struct task *task, const struct member *member)
{
    const struct setback *setback = setback_on(task, member);

    return member_serves(member, &task->work->demand) && !(setback && setback->unfit);
}

/* NULL for a grader, whose languages are not probed. */
static struct member_language *probed_language(const struct task *task, const struct member *member)
{
    return member_is_executor(member) ? member_language(member, task->work->demand.language) : NULL;
}

static bool is_broken(const struct member_language *language)
{
    return language && (language->health == LANGUAGE_BROKEN || language->health == LANGUAGE_DUE);
}

static enum prospect prospect_on(const struct task *task, const struct member *member)
{
    struct error why;

    if (!is_candidate(task, member) || member->health == HEALTH_DOWN || member->is_drained ||
        is_broken(probed_language(task, member)) ||
        member_readiness(member, &task->work->demand, &why) == READINESS_ABSENT)
        return PROSPECT_NONE;
    return member->overloaded || member_quiet_ms(member) || member->health == HEALTH_ON_TRIAL
               ? PROSPECT_DOUBTFUL
               : PROSPECT_GOOD;
}

static bool has_fresh_prospect(const struct task *task)
{
    for (size_t i = 0; i < task->roster->count; i++)
        if (!setback_on(task, task->roster->members[i]) &&
            prospect_on(task, task->roster->members[i]) == PROSPECT_GOOD)
            return true;
    return false;
}

/* Machines that dial in seem free until the adapter has their work, so that goes one by one. */
static bool has_free_machine(const struct task *task, const struct member *member)
{
    struct error why;

    return !member->backend->calls->readiness ||
           (!member->starting &&
            member_readiness(member, &task->work->demand, &why) == READINESS_FREE);
}

static bool can_take_now(const struct task *task, const struct member *member)
{
    const struct member_language *language = probed_language(task, member);

    if (setback_on(task, member) && task->paused_until)
        return false;
    /* What a judge has is watched over whatever its state, and needs no more room there. */
    if (task->work->demand.backend)
        return !timer_is_set(member->rest) || member_quiet_ms(member);
    return member_free_slots(member) > 0 && (!language || language->health == LANGUAGE_WORKING) &&
           has_free_machine(task, member);
}

/* First one that has not set it back, then the better priority, then the lighter load. */
static bool is_better(const struct task *task, const struct member *a, const struct member *b)
{
    bool a_failed = setback_on(task, a) != NULL;

    if (a_failed != (setback_on(task, b) != NULL))
        return !a_failed;
    if (a->config->priority != b->config->priority)
        return a->config->priority < b->config->priority;
    return a->busy * b->config->slots < b->busy * a->config->slots;
}

/* A failure is the job's own once the backend has worked after it, in the job's language. */
static void count_strikes(struct task *task)
{
    struct setback *setback;

    LL_FOREACH (task->setbacks, setback) {
        if (setback->unexplained && setback->member->proofs > setback->proofs) {
            setback->unexplained = false;
            task->strikes += !is_broken(probed_language(task, setback->member));
        }
    }
}

struct member *task_choose(struct task *task)
{
    struct member *best = NULL;
    int64_t awaited_priority = INT64_MAX;

    count_strikes(task);
    if (task->strikes >= MAX_STRIKES)
        return NULL;
    for (size_t i = 0; i < task->roster->count; i++) {
        struct member *member = task->roster->members[i];
        struct member_language *language = probed_language(task, member);

        if (!is_candidate(task, member))
            continue;
        if (language)
            health_try_language(member, language);
        if (can_take_now(task, member) && (!best || is_better(task, member, best)))
            best = member;
        if (!member->is_drained && health_is_preparing(member, language) &&
            member->config->priority < awaited_priority)
            awaited_priority = member->config->priority;
    }
    /* Overflow is for when the better tier is full, not for while it warms up. */
    return best && best->config->priority <= awaited_priority ? best : NULL;
}

static struct setback *ensure_setback(struct task *task, const struct member *member)
{
    struct setback *setback = setback_on(task, member);

    if (!setback) {
        setback = xcalloc(1, sizeof *setback);
        setback->member = member;
        LL_PREPEND(task->setbacks, setback);
    }
    return setback;
}

void task_start_afresh(struct task *task, const struct member *member)
{
    task_destroy(task);
    task_init(task, task->work, task->roster);
    if (member)
        ensure_setback(task, member);
}

void task_forget(struct task *task, const struct member *member)
{
    struct setback *setback = setback_on(task, member);

    if (setback)
        LL_DELETE(task->setbacks, setback);
    free(setback);
}

void task_note_setback(struct task *task, struct member *member, enum outcome outcome,
                       const char *why, int64_t took_ms)
{
    struct setback *setback = ensure_setback(task, member);
    bool ran_short = shortage_since(clock_steady_ms() - took_ms);

    count_strikes(task);
    setback->unfit = outcome == OUTCOME_UNFIT;
    if (outcome == OUTCOME_FAILED && !ran_short) {
        setback->unexplained = true;
        setback->proofs = member->proofs;
    }
    free(task->last_setback);
    task->last_setback = xasprintf("%s %s: %s", member->config->name, outcome_verb(outcome), why);

    /* No probe will ever explain these, so only patience can end a series of them. */
    bool inexplicable = outcome == OUTCOME_BUSY ||
                        (outcome == OUTCOME_FAILED && (ran_short || !health_has_probe(member)));
    task->pause_starves = inexplicable && !has_fresh_prospect(task);
    if (task->pause_starves)
        task->starved_ms += took_ms;
    task->paused_until = clock_steady_ms() + backoff_next(&task->pauses, 0);
}

enum prospect task_prospect(const struct task *task)
{
    enum prospect best = PROSPECT_NONE;

    for (size_t i = 0; i < task->roster->count && best != PROSPECT_GOOD; i++)
        best = MAX(best, prospect_on(task, task->roster->members[i]));
    return best;
}

static void explain_obstacle(const struct task *task, const struct member *member,
                             struct error *why)
{
    const struct member_language *language = probed_language(task, member);

    if (member->is_drained)
        error_set(why, "it is drained");
    else if (member->health != HEALTH_UP ||
             member_readiness(member, &task->work->demand, why) != READINESS_ABSENT)
        error_set(why, "%s",
                  is_broken(language) ? health_explain_language(language).text
                                      : member->last_error.text);
}

static void explain_starvation(const struct task *task, const struct member *candidate,
                               int64_t patience_ms, struct error *reason)
{
    if (task->last_setback) {
        error_set(reason, "%s", task->last_setback);
    } else {
        explain_obstacle(task, candidate, reason);
        error_prefix(reason, "%s", candidate->config->name);
    }
    error_set(reason, "no working backend for %s; %s", clock_format_duration(patience_ms).text,
              reason->text);
}

void task_set_starving(struct task *task, bool starving)
{
    int64_t now = clock_steady_ms();

    if (task->starving_since)
        task->starved_ms += now - task->starving_since;
    task->starving_since = starving ? now : 0;
}

static const struct member *first_candidate(const struct task *task)
{
    for (size_t i = 0; i < task->roster->count; i++)
        if (is_candidate(task, task->roster->members[i]))
            return task->roster->members[i];
    return NULL;
}

static void explain_no_candidate(const struct task *task, struct error *reason)
{
    const struct demand *demand = &task->work->demand;
    const char *judge = demand->backend ? demand->backend : demand->judge;

    if (task->last_setback)
        error_set(reason, "no backend can judge this job; %s", task->last_setback);
    else if (demand->interactor_language)
        error_set(
            reason,
            "every backend is unfit: the problem has an interactor, and none can join a program in "
            "%s to one in %s. go-judge can, and a `command` executor with `interactive: true`",
            demand->language, demand->interactor_language);
    else
        error_set(reason, "no backend%s%s takes %s %s%s", judge ? " called " : "",
                  judge ? judge : "", demand->problem_type,
                  demand->language ? "in the language " : "without a language",
                  demand->language ? demand->language : "");
}

bool task_is_hopeless(struct task *task, int64_t patience_ms, struct error *reason)
{
    const struct member *candidate = first_candidate(task);

    count_strikes(task);
    if (!candidate)
        explain_no_candidate(task, reason);
    else if (task->strikes >= MAX_STRIKES)
        error_set(reason, "it failed %d times on backends that otherwise work; at last, %s",
                  task->strikes, task->last_setback);
    else if (!task->starving_since || task->starved_ms < patience_ms)
        return false;
    else
        explain_starvation(task, candidate, patience_ms, reason);
    return true;
}
