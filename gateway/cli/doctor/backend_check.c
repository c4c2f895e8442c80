#include "gateway/cli/doctor/backend_check.h"

#include <math.h>
#include <sys/param.h>

#include "gateway/cli/doctor/findings.h"
#include "gateway/cli/doctor/sample_job.h"
#include "gateway/cli/doctor/sample_program.h"
#include "gateway/cli/export/problem_source.h"
#include "gateway/pool/probe.h"
#include "protocol/base/buffer.h"
#include "protocol/base/text.h"

#define HEALTH_POLL_MS 20
#define BUSY_PAUSE_MS 500
#define BUSY_ALLOWED_MS (10 * SECOND_MS)

const char *condition_name(enum condition condition)
{
    static const char *const names[] = {
        [CONDITION_UNKNOWN] = "unknown",   [CONDITION_OK] = "ok",
        [CONDITION_UNTESTED] = "untested", [CONDITION_ABSENT] = "absent",
        [CONDITION_BROKEN] = "broken",     [CONDITION_DOWN] = "down",
        [CONDITION_BUSY] = "busy",
    };

    return names[condition];
}

bool condition_serves(enum condition condition)
{
    return condition == CONDITION_OK || condition == CONDITION_UNTESTED;
}

static const char *name_of(const struct backend_check *check)
{
    return backend_config(check->backend)->name;
}

static void conclude(struct backend_check *check, enum condition condition)
{
    log_info("%s: finished, %s", name_of(check), condition_name(condition));
    check->condition = condition;
    check->done(check->context);
}

static void wait_while_busy(struct backend_check *check, const char *why)
{
    if (!check->busy_since)
        check->busy_since = clock_steady_ms();
    if (clock_steady_ms() - check->busy_since < MIN(check->patience_ms, BUSY_ALLOWED_MS)) {
        timer_set(check->resume, BUSY_PAUSE_MS);
        return;
    }
    findings_problem(check->findings, name_of(check),
                     "try again when it is idle; if it is, see that `slots` is not too high",
                     "it stays busy, so it could not be tried: %s", why);
    conclude(check, CONDITION_BUSY);
}

/* False if the backend was busy, so that the step is taken again or the check is over. */
static bool end_step(struct backend_check *check, enum outcome outcome, const char *why)
{
    check->step = NULL;
    if (outcome == OUTCOME_BUSY)
        wait_while_busy(check, why);
    return outcome != OUTCOME_BUSY;
}

static void on_sample_ended(void *context, enum outcome outcome, const char *why)
{
    struct backend_check *check = context;

    if (!end_step(check, outcome, why))
        return;
    if (outcome != OUTCOME_DONE)
        findings_problem(check->findings, name_of(check),
                         "take it out of the pool until its sandbox and its limits are mended",
                         "it cannot be trusted with verdicts: in %s, %s", check->timed_in->id, why);
    conclude(check, outcome == OUTCOME_DONE ? CONDITION_OK : CONDITION_BROKEN);
}

/* C or C++ if it can be, so that the times of most backends compare. */
static const struct backend_language *choose_for_sample(const struct backend_check *check)
{
    const struct backend_config *config = backend_config(check->backend);
    const struct backend_language *chosen = NULL;

    for (size_t i = 0; i < config->language_count; i++) {
        const struct backend_language *language = &config->languages[i];

        if (check->languages[i] != CONDITION_OK || !sample_source(language->language))
            continue;
        if (sample_is_compiled(language->language))
            return language;
        chosen = chosen ? chosen : language;
    }
    return chosen;
}

static void try_sample(struct backend_check *check)
{
    check->timed_in = choose_for_sample(check);
    if (!check->timed_in) {
        findings_warning(check->findings, name_of(check),
                         "give it a language of C, C++ or Python to have them tried",
                         "its limits and its speed were not tried");
        conclude(check, CONDITION_UNTESTED);
        return;
    }
    log_info("%s: trying verdicts and speed", name_of(check));
    check->step =
        sample_run(check->backend, check->timed_in, &check->time_ms, on_sample_ended, check);
}

static void settle_language(struct backend_check *check, enum condition condition)
{
    check->languages[check->next_language++] = condition;
    check->busy_since = 0;
    timer_set(check->resume, 0);
}

static void on_probe_ended(void *context, enum outcome outcome, const char *why)
{
    struct backend_check *check = context;
    const char *id = backend_config(check->backend)->languages[check->next_language].id;

    if (!end_step(check, outcome, why))
        return;
    if (outcome != OUTCOME_DONE)
        findings_problem(check->findings, name_of(check),
                         "mend that language on the judge, or leave it out of `languages`",
                         "%s does not work: %s", id, why);
    settle_language(check, outcome == OUTCOME_DONE ? CONDITION_OK : CONDITION_BROKEN);
}

static enum condition take_sample_job(struct backend_check *check, const char *id,
                                      enum outcome outcome, const char *why)
{
    if (outcome == OUTCOME_UNFIT) {
        findings_warning(check->findings, name_of(check),
                         "try a real problem with `aj-gateway judge`",
                         "it refuses a sample job in %s: %s", id, why);
    } else if (outcome == OUTCOME_FAILED) {
        findings_problem(
            check->findings, name_of(check),
            "mend the command; it should answer `refused` to a problem that it cannot judge",
            "a sample job in %s fails: %s", id, why);
        check->has_failed_job = true;
        return CONDITION_BROKEN;
    } else if (sample_job_has_solution(check->backend, id)) {
        check->has_passed_job = true;
        return CONDITION_OK;
    }
    return CONDITION_UNTESTED;
}

static void on_sample_job_ended(void *context, enum outcome outcome, const char *why)
{
    struct backend_check *check = context;
    const char *id = backend_config(check->backend)->languages[check->next_language].id;

    if (end_step(check, outcome, why))
        settle_language(check, take_sample_job(check, id, outcome, why));
}

/* A grader that lists no languages need not have them all, so one that passes is enough. */
static const char *const guesses[] = {"cpp17-gcc", "c11-gcc", "python3", "pascal", "java"};

static bool should_guess(const struct backend_check *check)
{
    return sample_job_suits(check->backend) && !backend_config(check->backend)->language_count &&
           !check->has_passed_job && check->guesses < COUNT_OF(guesses);
}

static void on_guess_ended(void *context, enum outcome outcome, const char *why)
{
    struct backend_check *check = context;
    struct error *failure = &check->first_guess_failure;

    if (!end_step(check, outcome, why))
        return;
    if (outcome == OUTCOME_FAILED && !*failure->text)
        error_set(failure, "%s", why);
    check->has_passed_job = outcome == OUTCOME_DONE;
    check->guesses++;
    if (!should_guess(check) && !check->has_passed_job)
        take_sample_job(check, "each of the usual languages",
                        *failure->text ? OUTCOME_FAILED : outcome,
                        *failure->text ? failure->text : why);
    timer_set(check->resume, 0);
}

static void try_language(struct backend_check *check)
{
    const struct backend *backend = check->backend;
    const struct backend_language *language =
        &backend_context(backend)->languages[check->next_language];

    if (!judge_offers(backend_judge(backend), language)) {
        if (backend_config(backend)->lists_languages)
            findings_warning(check->findings, name_of(check),
                             "add it on the judge, map it to the judge's own id, or leave it out",
                             "`languages` lists %s, which the judge does not have", language->id);
        settle_language(check, CONDITION_ABSENT);
    } else if (sample_job_suits(backend)) {
        log_info("%s: trying a job in %s", name_of(check), language->id);
        check->step = sample_job_run(backend, language->id, on_sample_job_ended, check);
    } else if (backend_config(backend)->kind == ADAPTER_GRADER) {
        settle_language(check, CONDITION_UNTESTED);
    } else if (health_of_language(backend_health(backend), language) == LANGUAGE_WORKING) {
        settle_language(check, CONDITION_OK);
    } else {
        log_info("%s: trying %s (%zu of %zu)", name_of(check), language->id,
                 check->next_language + 1, backend_config(backend)->language_count);
        check->step = probe_start(backend_context(backend), language, on_probe_ended, check);
    }
}

static void conclude_grader(struct backend_check *check)
{
    if (check->has_failed_job && !check->has_passed_job)
        conclude(check, CONDITION_BROKEN);
    else if (check->has_passed_job || check->has_catalog ||
             health_has_probe(backend_health(check->backend)))
        conclude(check, CONDITION_OK);
    else
        conclude(check, CONDITION_UNTESTED);
}

static void on_listed(void *context, enum outcome outcome, const char *why)
{
    struct backend_check *check = context;

    if (!end_step(check, outcome, why))
        return;
    check->has_catalog = outcome == OUTCOME_DONE;
    if (!check->has_catalog)
        findings_warning(check->findings, name_of(check),
                         "see what its account may read; `export` needs the list",
                         "its problems cannot be listed: %s", why);
    else if (!check->catalog.count)
        findings_warning(check->findings, name_of(check),
                         "add problems on the judge, or let this backend see them",
                         "it shows no problems");
    conclude_grader(check);
}

static void try_grader(struct backend_check *check)
{
    struct judge *backend = backend_judge(check->backend);

    if (!backend->calls->list_problems) {
        conclude_grader(check);
    } else if (backend->quiet_until > clock_steady_ms()) {
        wait_while_busy(check, "it has asked to be left alone");
    } else {
        catalog_clear(&check->catalog);
        check->step = backend->calls->list_problems(backend, &check->catalog, on_listed, check);
    }
}

static bool may_yet_dial_in(struct backend_check *check)
{
    if (!check->dial_in_until)
        check->dial_in_until = clock_steady_ms() +
                               dial_in_announce(backend_config(check->backend), check->patience_ms);
    return clock_steady_ms() < check->dial_in_until;
}

static void handle_outage(struct backend_check *check)
{
    const struct backend *backend = check->backend;
    bool dials_in = backend_judge(backend)->calls->capacity;
    bool port_is_taken =
        dials_in && dial_in_port_is_taken(backend_status(backend)->last_error.text);

    if (dials_in && !port_is_taken && may_yet_dial_in(check)) {
        timer_set(check->resume, HEALTH_POLL_MS);
        return;
    }
    findings_problem(check->findings, name_of(check),
                     port_is_taken ? DIAL_IN_PORT_REMEDY
                                   : "check that the judge runs, and this backend's settings",
                     "it is down: %s", backend_status(backend)->last_error.text);
    conclude(check, CONDITION_DOWN);
}

static void gather_advice(struct backend_check *check)
{
    const struct backend_config *config = backend_config(check->backend);
    const struct judge *judge = backend_judge(check->backend);
    struct string_list advice = {0};
    struct error warning;

    if (adapter_warns(config->adapter, config->options, &warning))
        string_list_add(&advice, warning.text);
    if (judge->calls->advise)
        judge->calls->advise(judge, &advice);
    for (size_t i = 0; i < advice.count; i++)
        findings_warning(check->findings, name_of(check), "", "%s", advice.items[i]);
    string_list_clear(&advice);
}

static void await_health_check(struct backend_check *check)
{
    const struct backend *backend = check->backend;

    if (backend_status(backend)->state == HEALTH_DOWN) {
        handle_outage(check);
    } else if (backend_status(backend)->is_overloaded && !backend_busy_slots(backend)) {
        wait_while_busy(check, backend_status(backend)->last_error.text);
    } else {
        check->is_up = backend_status(backend)->state == HEALTH_UP;
        if (check->is_up)
            gather_advice(check);
        timer_set(check->resume, HEALTH_POLL_MS);
    }
}

static void take_next_step(void *context)
{
    struct backend_check *check = context;
    const struct backend *backend = check->backend;

    if (!check->is_up)
        await_health_check(check);
    else if (check->next_language < backend_config(backend)->language_count)
        try_language(check);
    else if (backend_config(backend)->kind == ADAPTER_EXECUTOR)
        try_sample(check);
    else if (should_guess(check))
        check->step = sample_job_run(backend, guesses[check->guesses], on_guess_ended, check);
    else
        try_grader(check);
}

void backend_check_start(struct backend_check *check, const struct backend *backend,
                         int64_t patience_ms, json_object *findings, timer_fn *done, void *context)
{
    *check = (struct backend_check){
        .backend = backend,
        .languages = xcalloc(backend_config(backend)->language_count, sizeof *check->languages),
        .findings = findings,
        .resume = timer_new(backend_context(backend)->loop, take_next_step, check),
        .patience_ms = patience_ms,
        .done = done,
        .context = context,
    };
    timer_set(check->resume, 0);
}

void backend_check_destroy(struct backend_check *check)
{
    call_cancel(&check->step);
    timer_free(check->resume);
    catalog_clear(&check->catalog);
    free(check->languages);
}

/* Two timings of one machine can differ by a tenth. */
#define TOLERATED_RATIO 1.2

static bool is_timed(const struct backend_check *check)
{
    return check->time_ms && !backend_config(check->backend)->checkers_only;
}

static bool are_peers(const struct backend_check *a, const struct backend_check *b)
{
    return is_timed(a) && is_timed(b) &&
           text_equal(backend_config(a->backend)->group, backend_config(b->backend)->group) &&
           sample_source(a->timed_in->language) == sample_source(b->timed_in->language);
}

static double counted_ms(const struct backend_check *check)
{
    return (double)check->time_ms / backend_config(check->backend)->time_factor;
}

/* Of equally fast machines, only the first is. */
static bool is_fastest(const struct backend_check *one, const struct backend_check *all,
                       size_t count)
{
    for (const struct backend_check *other = all; other < all + count; other++)
        if (are_peers(one, other) &&
            (other->time_ms < one->time_ms || (other->time_ms == one->time_ms && other < one)))
            return false;
    return is_timed(one);
}

/* The fastest machine keeps its factor, and the others are measured against it. */
static void compare_with(const struct backend_check *fastest, const struct backend_check *all,
                         size_t count, json_object *findings)
{
    struct buffer remedy = {0};
    double least_ms = INFINITY;
    double most_ms = 0;

    buffer_add_text(&remedy, "if they were idle, split the group or set time_factor");
    for (const struct backend_check *peer = all; peer < all + count; peer++) {
        if (!are_peers(fastest, peer))
            continue;
        buffer_printf(&remedy, "%s %.2f on %s", most_ms > 0 ? "," : " to",
                      (double)peer->time_ms / counted_ms(fastest),
                      backend_config(peer->backend)->name);
        least_ms = MIN(least_ms, counted_ms(peer));
        most_ms = MAX(most_ms, counted_ms(peer));
    }
    if (most_ms > least_ms * TOLERATED_RATIO)
        findings_warning(findings, backend_config(fastest->backend)->group, buffer_text(&remedy),
                         "the machines of this group differ: one program counts as %.0f to %.0f "
                         "ms, so a verdict can depend on where it ran",
                         least_ms, most_ms);
    buffer_clear(&remedy);
}

void speed_compare_groups(const struct backend_check *checks, size_t count, json_object *findings)
{
    for (size_t i = 0; i < count; i++)
        if (is_fastest(&checks[i], checks, count))
            compare_with(&checks[i], checks, count, findings);
}
