/* A backend starts with a health check: the adapter's own probe, and then on an executor one small
 * program after another until one passes, and its speed check. It is then up, and each language is
 * probed before its first job. The speed check is repeated now and then, and after losses.
 *
 * When something goes wrong:
 * - A failed call starts a check, and the backend gets no new work until that ends. The check tells
 *   a broken backend from a job that breaks backends.
 * - A language whose program fails is out, and the others are tried. If none works, or the
 *   adapter's probe fails, the backend is down, and is checked again every few seconds.
 * - An executor that is slow, fails its speed check or is often overruled is sick, which is one way
 *   of being down. After a while it is used as a last resort, so that no job waits for ever.
 * - A backend without a probe is down once three different jobs have failed in a row. It then gets
 *   one job now and then, and a new job is claimed for it ever more rarely.
 * - "Busy" is no fault, and nor is a call that fails while this machine is short of descriptors or
 *   disk. The slots pause for a moment.
 * - Outside its hours a backend is checked only for the jobs that it still has. */
#include "gateway/pool/health.h"

#include <utlist.h>

#include "gateway/pool/probe.h"
#include "protocol/base/retry.h"
#include "protocol/base/shortage.h"
#include "protocol/base/text.h"
#include "protocol/base/timer.h"

#define RECOUNT_MS 10

/* The time from one speed check to the next is so many times its length, over the slots. */
#define LOSS_CHECK_SPACING 25
#define ROUTINE_CHECK_SPACING 200
#define MAX_LOSS_CHECK_GAP_MS (15 * SECOND_MS)
#define MIN_ROUTINE_CHECK_GAP_MS MINUTE_MS
#define SICK_CHECK_GAP_MS (5 * SECOND_MS)

#define LAST_RESORT_MS MINUTE_MS /* or half of `jobs.patience` */

/* How long a check looks for a language that works. The next one goes on from there. */
#define SEARCH_MS (10 * SECOND_MS)

struct health_check {
    struct call call;
    struct health *health;
    struct slot *slot;
    struct call *probe;             /* or the wait for a slot */
    struct language_health *asked;  /* the language in question, if there is one */
    struct language_health *trying; /* NULL during the adapter's probe */
    bool is_for_loss;
    bool wants_speed;
    unsigned scrutiny;
    bool is_timing;      /* `trying` is in the speed check, and not in a plain probe */
    char *speed_failure; /* a plain probe then tells a sick machine from a broken language */
    int programs;
    int64_t began;
    bool is_suspicious; /* it counts among the suspicions */
    outcome_fn *done;   /* hears about `asked`; NULL once it has */
    void *context;
    struct health_check *prev, *next;
};

struct health {
    const struct backend_context *context;
    struct slots *slots;
    struct health_status status;
    struct language_table languages;
    struct health_check *checks;

    bool has_no_speed_check;
    int64_t routine_check_at;
    int64_t results_at_check;
    struct timer *check_gap;

    struct timer *recheck;
    struct backoff recheck_backoff;
    struct backoff busy_backoff;
    struct timer *recount; /* of a judge whose machines dial in */
};

static bool is_executor(const struct health *health)
{
    return health->context->config->kind == ADAPTER_EXECUTOR;
}

/* NULL on a grader, whose languages are not probed. */
static struct language_health *find_language(const struct health *health,
                                             const struct backend_language *language)
{
    return language && is_executor(health)
               ? &health->languages.items[language - health->context->languages]
               : NULL;
}

/* Changes of state. */

static void remember_error(struct health *health, const char *why)
{
    error_set(&health->status.last_error, "%s", why);
    health->status.last_error_at = clock_wall_ms();
}

static void plan_recheck(struct health *health)
{
    if (!timer_is_set(health->recheck))
        timer_set(health->recheck,
                  backoff_next(&health->recheck_backoff, judge_quiet_ms(health->context->judge)));
}

static void go_up(struct health *health)
{
    if (health->status.state == HEALTH_UP)
        return;
    log_info("backend %s is up", health->context->name);
    health->status.state = HEALTH_UP;
    sickness_end(&health->status.sickness);
    backoff_reset(&health->recheck_backoff);

    /* Those that have failed on the way up stay out for now. */
    for (size_t i = 0; i < health->languages.count; i++) {
        struct language_health *language = &health->languages.items[i];

        if (language->state == LANGUAGE_BROKEN) {
            remember_error(health, language_explain_failure(language).text);
            plan_recheck(health);
        } else {
            text_replace(&language->failure, NULL);
        }
    }
    context_health_changed(health->context);
}

static void leave_service(struct health *health, enum health_state state, const char *why)
{
    remember_error(health, why);
    if (health->status.state == HEALTH_UP || health->status.state == HEALTH_STARTING) {
        log_warning("backend %s is down: %s", health->context->name, why);
        health->status.outages++;
    }
    if (state != HEALTH_LAST_RESORT)
        health->status.sickness.distrusted_at = clock_steady_ms();
    health->status.state = state;
    plan_recheck(health);
    context_health_changed(health->context);
}

static void go_down(struct health *health, const char *why)
{
    /* Whatever comes back may be another machine. */
    for (size_t i = 0; i < health->languages.count; i++)
        health->languages.items[i].state = LANGUAGE_UNTRIED;
    health->status.sickness.is_sick = false;
    leave_service(health, HEALTH_DOWN, why);
}

static void fall_sick(struct health *health, const char *why)
{
    struct sickness *sickness = &health->status.sickness;

    sickness_begin(sickness);
    bool is_last_resort = clock_steady_ms() - sickness->since >=
                          MIN(LAST_RESORT_MS, health->context->patience_ms / 2);

    if (is_last_resort && health->status.state != HEALTH_LAST_RESORT)
        log_warning("backend %s is still sick, and now gets the jobs that no other can take",
                    health->context->name);
    leave_service(health, is_last_resort ? HEALTH_LAST_RESORT : HEALTH_DOWN, why);
}

static void note_proof(struct health *health)
{
    health->status.proofs++;
    backoff_reset(&health->busy_backoff);
    if (health->status.is_overloaded) {
        health->status.is_overloaded = false;
        context_health_changed(health->context);
    }
}

static void note_language_fails(struct health *health, struct language_health *language,
                                const char *why)
{
    bool is_news = language->state != LANGUAGE_DUE;

    language_table_fail(&health->languages, language, why);
    /* One that is down keeps its last error until the whole check has ended. */
    if (health->status.state != HEALTH_DOWN)
        remember_error(health, language_explain_failure(language).text);
    if (health->status.state == HEALTH_UP && is_news)
        log_warning("backend %s: %s", health->context->name, health->status.last_error.text);
    plan_recheck(health);
}

/* Health checks. */

static void check_free(struct health_check *check)
{
    struct health *health = check->health;

    call_cancel(&check->probe);
    DL_DELETE(health->checks, check);
    health->status.suspicions -= check->is_suspicious;
    slot_free(check->slot);
    free(check->speed_failure);
    context_health_changed(health->context);
    free(check);
}

static void make_suspicious(struct health_check *check)
{
    check->health->status.suspicions += !check->is_suspicious;
    check->is_suspicious = true;
    context_health_changed(check->health->context);
}

static void tell_caller(struct health_check *check, enum outcome outcome, const char *why)
{
    outcome_fn *done = check->done;

    check->done = NULL;
    if (done)
        done(check->context, outcome, why);
}

/* The language in question goes first. */
static struct language_health *next_language(const struct health_check *check)
{
    if (check->asked && !check->trying)
        return check->asked;
    if (check->programs > 1 && clock_steady_ms() - check->began > SEARCH_MS)
        return NULL;
    return language_table_next(&check->health->languages);
}

static struct language_health *language_for_speed(const struct health *health)
{
    return is_executor(health) && !health->has_no_speed_check
               ? language_table_for_speed(&health->languages)
               : NULL;
}

static outcome_fn on_probed;

static bool needs_speed(const struct health_check *check)
{
    return check->wants_speed || check->health->status.state != HEALTH_UP;
}

static unsigned scrutiny_of(const struct health_check *check)
{
    return check->scrutiny | check->health->status.sickness.scrutiny;
}

/* The speed check serves as its language's probe too. */
static void start_program(struct health_check *check, struct language_health *language)
{
    struct health *health = check->health;

    check->trying = language;
    check->is_timing =
        needs_speed(check) && !check->speed_failure && language == language_for_speed(health);
    check->wants_speed |= check->is_timing;
    check->probe = check->is_timing
                       ? speed_check(&health->status.sickness.speed, health->context,
                                     language->config, scrutiny_of(check), on_probed, check)
                       : probe_start(health->context, language->config, on_probed, check);
}

/* False if no program is left to try. */
static bool probe_next_language(struct health_check *check)
{
    struct language_health *language = next_language(check);

    if (!language)
        return false;
    check->programs++;
    start_program(check, language);
    return true;
}

static void take_speed(const struct health_check *check)
{
    struct speed_report report = {check->began, scrutiny_of(check), check->is_timing,
                                  check->speed_failure};
    struct error why;

    if (sickness_take_check(&check->health->status.sickness, &report, &why))
        fall_sick(check->health, why.text);
    else
        go_up(check->health);
}

static void take_passed_program(struct health_check *check)
{
    struct health *health = check->health;

    language_table_pass(&health->languages, check->trying, check->began);
    note_proof(health);
    tell_caller(check, OUTCOME_DONE, NULL);
    if (!needs_speed(check))
        return;
    struct language_health *timed = language_for_speed(health);

    if (check->is_timing || check->speed_failure || !timed)
        take_speed(check);
    else
        start_program(check, timed);
}

/* Asking every compiler for its version can take longer than the rest of the check. */
static bool skips_survey(const struct health_check *check)
{
    return check->is_for_loss && check->health->context->judge->probe_only_surveys &&
           (!check->asked || check->asked->is_expected);
}

static void take_passed_probe(struct health_check *check)
{
    struct health *health = check->health;

    if (check->trying) {
        take_passed_program(check);
        return;
    }
    if (!skips_survey(check))
        language_table_take_offers(&health->languages, check->began);
    if (check->asked && !check->asked->is_expected)
        return; /* the judge still lacks it */
    struct language_health *timed = language_for_speed(health);

    if (!is_executor(health)) {
        note_proof(health);
        go_up(health);
        tell_caller(check, OUTCOME_DONE, NULL);
    } else if (!check->asked && needs_speed(check) && timed && timed->state != LANGUAGE_UNTRIED) {
        start_program(check, timed);
    } else if (!probe_next_language(check)) {
        go_down(health, language_table_explain_absence(&health->languages).text);
    }
}

static void take_failed_probe(struct health_check *check, const char *why)
{
    struct health *health = check->health;
    struct language_health *language = check->trying;

    if (!language) {
        go_down(health, why);
        return;
    }

    bool is_news = language->state != LANGUAGE_DUE;
    text_replace(&check->speed_failure, NULL);
    note_language_fails(health, language, why);
    tell_caller(check, OUTCOME_FAILED, language_explain_failure(language).text);
    /* Then there is no reason to doubt the other languages. */
    if (!is_news) {
        struct language_health *timed = language_for_speed(health);

        if (needs_speed(check) && timed)
            start_program(check, timed);
        return;
    }
    make_suspicious(check);
    if (!probe_next_language(check))
        go_down(health, language_table_explain_failures(&health->languages).text);
}

static void space_out_checks(const struct health_check *check)
{
    struct health *health = check->health;
    int64_t now = clock_steady_ms(), took_ms = now - check->began;
    int64_t slots = health->context->config->slots;

    timer_set(health->check_gap,
              health->status.sickness.is_sick
                  ? SICK_CHECK_GAP_MS
                  : MIN(took_ms * LOSS_CHECK_SPACING / slots, MAX_LOSS_CHECK_GAP_MS));
    if (check->wants_speed)
        health->routine_check_at =
            now + MAX(took_ms * ROUTINE_CHECK_SPACING / slots, MIN_ROUTINE_CHECK_GAP_MS);
}

static void pause_slots(struct health *health)
{
    if (!slots_are_paused(health->slots))
        slots_pause(health->slots, backoff_next(&health->busy_backoff, 0));
}

static void on_probed(void *context, enum outcome outcome, const char *why)
{
    struct health_check *check = context;
    struct health *health = check->health;

    check->probe = NULL;
    slots_heed_quiet(health->slots);
    if (outcome == OUTCOME_DONE) {
        take_passed_probe(check);
    } else if (outcome == OUTCOME_BUSY) {
        health_note_busy(health, why);
        plan_recheck(health);
        tell_caller(check, OUTCOME_BUSY, why);
    } else if (shortage_since(check->began)) {
        pause_slots(health);
        plan_recheck(health);
        tell_caller(check, OUTCOME_FAILED, why);
    } else if (check->is_timing) {
        /* A judge whose limits are too low for the speed check can still judge. */
        if (outcome == OUTCOME_UNFIT)
            health->has_no_speed_check = true;
        else
            check->speed_failure = xstrdup(why);
        start_program(check, check->trying);
    } else {
        take_failed_probe(check, why);
    }
    if (check->probe)
        return;
    if (check->wants_speed || check->is_for_loss)
        space_out_checks(check);
    tell_caller(check, OUTCOME_FAILED, health->status.last_error.text); /* unless it has heard */
    check_free(check);
}

static void on_check_slot_granted(void *context, struct slot *slot)
{
    struct health_check *check = context;
    const struct backend_context *backend = check->health->context;

    check->slot = slot;
    check->began = clock_steady_ms();
    slot_advance(slot, SLOT_RUNNING);
    if (backend->judge->calls->probe && !skips_survey(check))
        check->probe = probe_start(backend, NULL, on_probed, check);
    else
        on_probed(check, OUTCOME_DONE, NULL);
}

/* A remote grader's probe is only a read, and its slots may all be taken by pending tickets. */
static bool check_needs_slot(const struct health *health)
{
    const struct judge *judge = health->context->judge;

    return !judge_stores_submissions(judge) && !judge_dials_in(judge);
}

static void stop_listening(struct call *call)
{
    ((struct health_check *)call)->done = NULL;
}

/* It ends by itself. `asked` is tried first, and may be NULL. */
static struct health_check *check_start(struct health *health, struct language_health *asked)
{
    struct health_check *check = xcalloc(1, sizeof *check);

    *check = (struct health_check){
        .call = {stop_listening}, .health = health, .asked = asked, .began = clock_steady_ms()};
    DL_APPEND(health->checks, check);
    check->probe = check_needs_slot(health)
                       ? slot_await(health->slots, on_check_slot_granted, check)
                       : probe_start(health->context, NULL, on_probed, check);
    return check;
}

static bool is_being_checked(const struct health *health, const struct language_health *language)
{
    const struct health_check *check;

    DL_SEARCH_SCALAR(health->checks, check, asked, language);
    return check != NULL;
}

static void on_recheck_due(void *context)
{
    struct health *health = context;
    const struct backend_context *backend = health->context;

    for (size_t i = 0; i < health->languages.count; i++)
        if (health->languages.items[i].state == LANGUAGE_BROKEN &&
            (health_takes_work(health) || health->status.sickness.is_sick))
            health->languages.items[i].state = LANGUAGE_DUE;

    if (health->status.state == HEALTH_UP || backend->is_off_hours) {
        /* It is checked when a job wants one of those, or when its hours begin. */
    } else if (!health_has_probe(health)) {
        health->status.state = HEALTH_ON_TRIAL;
    } else if (health->checks || judge_quiet_ms(backend->judge) ||
               (check_needs_slot(health) && slots_busy(health->slots) >= backend->config->slots)) {
        plan_recheck(health);
    } else {
        check_start(health, NULL);
    }
    context_health_changed(backend);
}

static void on_recount_due(void *context)
{
    struct health *health = context;
    const struct judge *judge = health->context->judge;

    if ((health->status.state == HEALTH_UP) != (judge->calls->capacity(judge) > 0)) {
        if (health->checks)
            timer_set(health->recount, RECOUNT_MS);
        else
            check_start(health, NULL);
    }
    context_health_changed(health->context);
}

static void on_check_gap_ended(void *context)
{
    context_load_changed(((struct health *)context)->context);
}

/* Vouching for losses. */

static bool is_language_vouched(const struct health *health, const struct loss *loss)
{
    return !loss->language || find_language(health, loss->language)->passed_at >= loss->ended;
}

static bool is_speed_vouched(const struct health *health, const struct loss *loss)
{
    return health->status.sickness.passed_at[loss->scrutiny] >= loss->ended;
}

enum vouching health_vouch(const struct health *health, const struct loss *loss)
{
    const struct language_health *language = find_language(health, loss->language);

    if (health->status.sickness.distrusted_at > loss->began ||
        (language && language->failed_at > loss->began) || !health_takes_work(health))
        return VOUCHING_REFUSED;
    return is_language_vouched(health, loss) && is_speed_vouched(health, loss) ? VOUCHING_GIVEN
                                                                               : VOUCHING_PENDING;
}

void health_check_if_due(struct health *health, const struct loss *loss, bool is_idle)
{
    const struct health_status *status = &health->status;
    bool is_early = timer_is_set(health->check_gap) && (!is_idle || status->sickness.is_sick);

    if (!is_executor(health) || !health_takes_work(health) || health->checks || is_early ||
        slots_are_paused(health->slots) || slots_are_reserved(health->slots) ||
        slots_busy(health->slots) >= health->context->config->slots)
        return;
    if (loss) {
        struct health_check *check = check_start(
            health,
            is_language_vouched(health, loss) ? NULL : find_language(health, loss->language));

        check->is_for_loss = true;
        check->wants_speed = !is_speed_vouched(health, loss);
        check->scrutiny = loss->scrutiny;
    } else if (!health->context->is_off_hours &&
               (status->sickness.is_sick || (clock_steady_ms() >= health->routine_check_at &&
                                             status->results > health->results_at_check))) {
        health->results_at_check = status->results;
        check_start(health, NULL)->wants_speed = true;
    }
}

void health_note_overruling(struct health *health, const struct health *by)
{
    struct error why;

    if (sickness_take_overruling(&health->status.sickness, &by->status.sickness, &why) &&
        health->status.state == HEALTH_UP)
        fall_sick(health, why.text);
    context_load_changed(health->context);
}

void health_accept(struct health *health)
{
    if (!health->status.sickness.is_sick)
        return;
    if (sickness_accept(&health->status.sickness))
        log_info("backend %s has a new baseline", health->context->name);
    timer_set(health->recheck, 0);
    context_load_changed(health->context);
}

void health_restore_baseline(struct health *health, const struct baseline *stored)
{
    struct speed *speed = &health->status.sickness.speed;
    struct error why;

    speed_restore(speed, stored);
    if (health->status.state == HEALTH_UP && !health->checks && speed_is_slow(speed, &why))
        fall_sick(health, why.text);
}

/* What the rest of the pool reports and asks. */

void health_note_result(struct health *health, int64_t began)
{
    health->status.results++;
    failure_log_add_result(&health->status.failure_log, began);
    sickness_note_result(&health->status.sickness);
    note_proof(health);
    if (!health_has_probe(health))
        go_up(health);
}

void health_note_busy(struct health *health, const char *why)
{
    remember_error(health, why);
    health->status.is_overloaded = true;
    pause_slots(health);
    context_health_changed(health->context);
}

void health_note_failure(struct health *health, struct failed_call call, const char *why)
{
    struct health_status *status = &health->status;
    bool has_probe = health_has_probe(health);

    if (shortage_since(call.began)) {
        pause_slots(health);
        return;
    }
    status->failures++;
    remember_error(health, why);
    failure_log_add(&status->failure_log, &call, status->state == HEALTH_ON_TRIAL);
    /* One that wants to be left alone cannot be probed yet. */
    if (has_probe ? judge_quiet_ms(health->context->judge) > 0 : status->failure_log.shows_outage)
        go_down(health, why);
    else if (has_probe && health_takes_work(health) && !status->suspicions)
        make_suspicious(check_start(health, find_language(health, call.language)));
}

void health_note_partial_fault(struct health *health, const char *why)
{
    health->status.failures++;
    remember_error(health, why);
    context_health_changed(health->context);
}

void health_note_wrong_blame(struct health *health)
{
    failure_log_add_wrong_blame(&health->status.failure_log);
}

void health_note_poll(struct health *health, enum outcome outcome, const char *why)
{
    if (outcome == OUTCOME_BUSY)
        remember_error(health, why);
    else if (outcome != OUTCOME_DONE)
        health_note_failure(health, (struct failed_call){.job_id = "", .began = clock_steady_ms()},
                            why);
    slots_heed_quiet(health->slots);
    context_load_changed(health->context);
}

void health_note_hours(struct health *health)
{
    timer_set(health->recheck, 0);
    context_health_changed(health->context);
}

void health_note_machines(struct health *health)
{
    timer_ensure(health->recount, 0);
}

struct call *health_confirm(struct health *health, const struct backend_language *language,
                            outcome_fn *done, void *context)
{
    struct health_check *check = check_start(health, find_language(health, language));

    check->done = done;
    check->context = context;
    return &check->call;
}

bool health_has_language(const struct health *health, const struct backend_language *language)
{
    const struct language_health *probed = find_language(health, language);

    return (probed && probed->is_expected) || judge_offers(health->context->judge, language);
}

int64_t health_languages_seen_at(const struct health *health)
{
    return health->languages.seen_at;
}

enum language_state health_of_language(const struct health *health,
                                       const struct backend_language *language)
{
    const struct language_health *probed = find_language(health, language);

    return probed ? probed->state : LANGUAGE_WORKING;
}

struct error health_explain_language(const struct health *health,
                                     const struct backend_language *language)
{
    return language_explain_failure(find_language(health, language));
}

void health_try_language(struct health *health, const struct backend_language *language)
{
    struct language_health *probed = find_language(health, language);

    if (probed && (probed->state == LANGUAGE_UNTRIED || probed->state == LANGUAGE_DUE) &&
        !is_being_checked(health, probed))
        check_start(health, probed);
}

bool health_is_preparing(const struct health *health, const struct backend_language *language)
{
    const struct health_status *status = &health->status;

    if (status->is_overloaded || status->suspicions)
        return false;
    return status->state == HEALTH_STARTING ||
           (status->state == HEALTH_UP &&
            health_of_language(health, language) == LANGUAGE_UNTRIED &&
            health_has_language(health, language) &&
            is_being_checked(health, find_language(health, language)));
}

const struct health_status *health_status(const struct health *health)
{
    return &health->status;
}

bool health_is_shown_down(const struct health *health)
{
    return health->status.state != HEALTH_UP && health->status.state != HEALTH_STARTING;
}

const char *health_state_name(const struct health *health)
{
    if (health_is_shown_down(health))
        return "down";
    if (health->status.state == HEALTH_STARTING)
        return "starting";
    return health->status.suspicions ? "suspect" : "up";
}

bool health_takes_work(const struct health *health)
{
    return health->status.state == HEALTH_UP || health->status.state == HEALTH_LAST_RESORT;
}

bool health_has_probe(const struct health *health)
{
    return is_executor(health) || health->context->judge->calls->probe;
}

bool health_allows_calls(const struct health *health)
{
    return (health->status.state == HEALTH_UP || !health_has_probe(health)) &&
           !judge_quiet_ms(health->context->judge);
}

struct health *health_new(const struct backend_context *context, struct slots *slots,
                          const struct health *former)
{
    struct health *health = xcalloc(1, sizeof *health);

    *health = (struct health){
        .context = context,
        .slots = slots,
        .status = {.results = former ? former->status.results : 0,
                   .failures = former ? former->status.failures : 0,
                   .sickness = {.overruled = former ? former->status.sickness.overruled : 0,
                                .slowdown_allowed = 1,
                                .distrusted_at = clock_steady_ms()}},
        .check_gap = timer_new(context->loop, on_check_gap_ended, health),
        .languages = language_table_new(context),
        .recheck = timer_new(context->loop, on_recheck_due, health),
        .recheck_backoff = {.first_ms = SECOND_MS, .ceiling_ms = 10 * SECOND_MS},
        .busy_backoff = {.first_ms = 100, .ceiling_ms = 2 * SECOND_MS},
        .recount = timer_new(context->loop, on_recount_due, health),
    };
    if (!health_has_probe(health))
        go_up(health);
    else if (!context->is_off_hours)
        check_start(health, NULL);
    return health;
}

void health_free(struct health *health)
{
    struct health_check *check, *next;

    DL_FOREACH_SAFE (health->checks, check, next)
        check_free(check);
    timer_free(health->recheck);
    timer_free(health->recount);
    timer_free(health->check_gap);
    failure_log_clear(&health->status.failure_log);
    language_table_clear(&health->languages);
    free(health);
}
