#include "gateway/doctor/examination.h"

#include <sys/param.h>

#include "gateway/doctor/findings.h"
#include "gateway/doctor/specimen.h"
#include "gateway/export/dial_in.h"
#include "gateway/pool/probe.h"

#define CHECKUP_POLL_MS 20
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

static const char *name_of(const struct examination *examination)
{
    return backend_config(examination->backend)->name;
}

static void conclude(struct examination *examination, enum condition condition)
{
    log_info("%s: finished, %s", name_of(examination), condition_name(condition));
    examination->condition = condition;
    examination->done(examination->context);
}

static void wait_while_busy(struct examination *examination, const char *why)
{
    if (!examination->busy_since)
        examination->busy_since = clock_steady_ms();
    if (clock_steady_ms() - examination->busy_since <
        MIN(examination->patience_ms, BUSY_ALLOWED_MS)) {
        timer_set(examination->resume, BUSY_PAUSE_MS);
        return;
    }
    findings_problem(examination->findings, name_of(examination),
                     "try again when it is idle; if it is, see that `slots` is not too high",
                     "it stays busy, so it could not be tried: %s", why);
    conclude(examination, CONDITION_BUSY);
}

/* False if the backend was busy, so that the step is taken again or the examination is over. */
static bool end_step(struct examination *examination, enum outcome outcome, const char *why)
{
    examination->step = NULL;
    if (outcome == OUTCOME_BUSY)
        wait_while_busy(examination, why);
    return outcome != OUTCOME_BUSY;
}

static void on_specimen(void *context, enum outcome outcome, const char *why)
{
    struct examination *examination = context;

    if (!end_step(examination, outcome, why))
        return;
    if (outcome != OUTCOME_DONE)
        findings_problem(examination->findings, name_of(examination),
                         "take it out of the pool until its sandbox and its limits are mended",
                         "it cannot be trusted with verdicts: in %s, %s", examination->timed_in->id,
                         why);
    conclude(examination, outcome == OUTCOME_DONE ? CONDITION_OK : CONDITION_BROKEN);
}

/* C or C++ if it can be, so that the times of most backends compare. */
static const struct backend_language *choose_for_specimen(const struct examination *examination)
{
    const struct backend_config *config = backend_config(examination->backend);
    const struct backend_language *chosen = NULL;

    for (size_t i = 0; i < config->language_count; i++) {
        const struct backend_language *language = &config->languages[i];

        if (examination->languages[i] != CONDITION_OK || !specimen_source(language->language))
            continue;
        if (specimen_is_compiled(language->language))
            return language;
        chosen = chosen ? chosen : language;
    }
    return chosen;
}

static void try_specimen(struct examination *examination)
{
    examination->timed_in = choose_for_specimen(examination);
    if (!examination->timed_in) {
        findings_warning(examination->findings, name_of(examination),
                         "give it a language of C, C++ or Python to have them tried",
                         "its limits and its speed were not tried");
        conclude(examination, CONDITION_UNTESTED);
        return;
    }
    log_info("%s: trying verdicts and speed", name_of(examination));
    examination->step = specimen_run(examination->backend, examination->timed_in,
                                     &examination->time_ms, on_specimen, examination);
}

static void settle_language(struct examination *examination, enum condition condition)
{
    examination->languages[examination->next_language++] = condition;
    examination->busy_since = 0;
    timer_set(examination->resume, 0);
}

static void on_probe(void *context, enum outcome outcome, const char *why)
{
    struct examination *examination = context;
    const char *id = backend_config(examination->backend)->languages[examination->next_language].id;

    if (!end_step(examination, outcome, why))
        return;
    if (outcome != OUTCOME_DONE)
        findings_problem(examination->findings, name_of(examination),
                         "mend that language on the judge, or leave it out of `languages`",
                         "%s does not work: %s", id, why);
    settle_language(examination, outcome == OUTCOME_DONE ? CONDITION_OK : CONDITION_BROKEN);
}

static void try_language(struct examination *examination)
{
    const struct backend *backend = examination->backend;
    const struct backend_language *language =
        &backend_context(backend)->languages[examination->next_language];

    if (!judge_offers(backend_judge(backend), language)) {
        if (backend_config(backend)->lists_languages)
            findings_warning(examination->findings, name_of(examination),
                             "add it on the judge, map it to the judge's own id, or leave it out",
                             "`languages` lists %s, which the judge does not have", language->id);
        settle_language(examination, CONDITION_ABSENT);
    } else if (backend_config(backend)->kind == ADAPTER_GRADER) {
        settle_language(examination, CONDITION_UNTESTED);
    } else if (health_of_language(backend_health(backend), language) == LANGUAGE_WORKING) {
        settle_language(examination, CONDITION_OK);
    } else {
        log_info("%s: trying %s (%zu of %zu)", name_of(examination), language->id,
                 examination->next_language + 1, backend_config(backend)->language_count);
        examination->step = probe_start(backend_context(backend), language, on_probe, examination);
    }
}

static void conclude_grader(struct examination *examination)
{
    conclude(examination, health_has_probe(backend_health(examination->backend))
                              ? CONDITION_OK
                              : CONDITION_UNTESTED);
}

static void on_listed(void *context, enum outcome outcome, const char *why)
{
    struct examination *examination = context;

    if (!end_step(examination, outcome, why))
        return;
    examination->has_catalog = outcome == OUTCOME_DONE;
    if (!examination->has_catalog)
        findings_warning(examination->findings, name_of(examination),
                         "see what its account may read; `export` needs the list",
                         "its problems cannot be listed: %s", why);
    else if (!examination->catalog.count)
        findings_warning(examination->findings, name_of(examination),
                         "add problems on the judge, or let this backend see them",
                         "it shows no problems");
    conclude_grader(examination);
}

static void try_grader(struct examination *examination)
{
    struct judge *backend = backend_judge(examination->backend);

    if (!backend->calls->list_problems) {
        conclude_grader(examination);
    } else if (backend->quiet_until > clock_steady_ms()) {
        wait_while_busy(examination, "it has asked to be left alone");
    } else {
        catalog_clear(&examination->catalog);
        examination->step =
            backend->calls->list_problems(backend, &examination->catalog, on_listed, examination);
    }
}

static bool may_yet_dial_in(struct examination *examination)
{
    if (!examination->dial_in_until)
        examination->dial_in_until =
            clock_steady_ms() +
            dial_in_announce(backend_config(examination->backend), examination->patience_ms);
    return clock_steady_ms() < examination->dial_in_until;
}

static void face_outage(struct examination *examination)
{
    const struct backend *backend = examination->backend;
    bool dials_in = backend_judge(backend)->calls->capacity;
    bool port_is_taken =
        dials_in && dial_in_port_is_taken(backend_status(backend)->last_error.text);

    if (dials_in && !port_is_taken && may_yet_dial_in(examination)) {
        timer_set(examination->resume, CHECKUP_POLL_MS);
        return;
    }
    findings_problem(examination->findings, name_of(examination),
                     port_is_taken ? DIAL_IN_PORT_REMEDY
                                   : "check that the judge runs, and this backend's settings",
                     "it is down: %s", backend_status(backend)->last_error.text);
    conclude(examination, CONDITION_DOWN);
}

static void gather_advice(struct examination *examination)
{
    const struct backend_config *config = backend_config(examination->backend);
    const struct judge *judge = backend_judge(examination->backend);
    struct string_list advice = {0};
    struct error warning;

    if (adapter_warns(config->adapter, config->options, &warning))
        string_list_add(&advice, warning.text);
    if (judge->calls->advise)
        judge->calls->advise(judge, &advice);
    for (size_t i = 0; i < advice.count; i++)
        findings_warning(examination->findings, name_of(examination), "", "%s", advice.items[i]);
    string_list_clear(&advice);
}

static void await_checkup(struct examination *examination)
{
    const struct backend *backend = examination->backend;

    if (backend_status(backend)->state == HEALTH_DOWN) {
        face_outage(examination);
    } else if (backend_status(backend)->is_overloaded && !backend_busy_slots(backend)) {
        wait_while_busy(examination, backend_status(backend)->last_error.text);
    } else {
        examination->is_up = backend_status(backend)->state == HEALTH_UP;
        if (examination->is_up)
            gather_advice(examination);
        timer_set(examination->resume, CHECKUP_POLL_MS);
    }
}

static void take_next_step(void *context)
{
    struct examination *examination = context;
    const struct backend *backend = examination->backend;

    if (!examination->is_up)
        await_checkup(examination);
    else if (examination->next_language < backend_config(backend)->language_count)
        try_language(examination);
    else if (backend_config(backend)->kind == ADAPTER_EXECUTOR)
        try_specimen(examination);
    else
        try_grader(examination);
}

void examination_start(struct examination *examination, const struct backend *backend,
                       int64_t patience_ms, json_object *findings, timer_fn *done, void *context)
{
    *examination = (struct examination){
        .backend = backend,
        .languages =
            xcalloc(backend_config(backend)->language_count, sizeof *examination->languages),
        .findings = findings,
        .resume = timer_new(backend_context(backend)->loop, take_next_step, examination),
        .patience_ms = patience_ms,
        .done = done,
        .context = context,
    };
    timer_set(examination->resume, 0);
}

void examination_destroy(struct examination *examination)
{
    call_cancel(&examination->step);
    timer_free(examination->resume);
    catalog_clear(&examination->catalog);
    free(examination->languages);
}
