#include "gateway/pool/health.h"

#include "gateway/pool/checkup.h"
#include "protocol/base/text.h"

#define FAILED_JOBS_TO_GO_DOWN 3
#define RECOUNT_MS 10

bool health_has_probe(const struct member *member)
{
    return member_is_executor(member) || member->backend->calls->probe;
}

static void remember_error(struct member *member, const char *why)
{
    error_set(&member->last_error, "%s", why);
    member->last_error_at = clock_wall_ms();
}

static void plan_recheck(struct member *member)
{
    if (!timer_is_set(member->recheck))
        timer_set(member->recheck, backoff_next(&member->recheck_backoff, member_quiet_ms(member)));
}

struct error health_explain_language(const struct member_language *language)
{
    struct error error;

    error_set(&error, "the probe of %s failed: %s", language->config->id, language->failure);
    return error;
}

static void go_up(struct member *member)
{
    if (member->health == HEALTH_UP)
        return;
    log_info("backend %s is up", member->config->name);
    member->health = HEALTH_UP;
    backoff_reset(&member->recheck_backoff);

    /* Those that have failed on the way up stay out for now. */
    for (size_t i = 0; i < member->config->language_count; i++) {
        struct member_language *language = &member->languages[i];

        if (language->health == LANGUAGE_BROKEN) {
            remember_error(member, health_explain_language(language).text);
            plan_recheck(member);
        } else {
            text_replace(&language->failure, NULL);
        }
    }
    member_changed(member, true);
}

static void go_down(struct member *member)
{
    if (member->health == HEALTH_UP || member->health == HEALTH_STARTING)
        log_warning("backend %s is down: %s", member->config->name, member->last_error.text);
    member->health = HEALTH_DOWN;
    /* Whatever comes back may be another machine. */
    for (size_t i = 0; i < member->config->language_count; i++)
        member->languages[i].health = LANGUAGE_UNTRIED;
    plan_recheck(member);
    member_changed(member, true);
}

static void note_proof(struct member *member)
{
    member->proofs++;
    backoff_reset(&member->rest_backoff);
    if (member->overloaded) {
        member->overloaded = false;
        member_changed(member, true);
    }
}

void health_try_language(struct member *member, struct member_language *language)
{
    if ((language->health == LANGUAGE_UNTRIED || language->health == LANGUAGE_DUE) &&
        member_free_slots(member) > 0 && !checkup_is_about(member, language))
        checkup_start(member, language);
}

bool health_is_preparing(const struct member *member, const struct member_language *language)
{
    if (member->overloaded || member->suspicions)
        return false;
    if (member->health == HEALTH_STARTING)
        return true;
    return member->health == HEALTH_UP && language && language->health == LANGUAGE_UNTRIED &&
           checkup_is_about(member, language);
}

void health_note_result(struct member *member)
{
    member->results++;
    note_proof(member);
    if (!health_has_probe(member)) {
        string_list_clear(&member->failed_jobs);
        go_up(member);
    }
}

void health_note_busy(struct member *member, const char *why)
{
    remember_error(member, why);
    member->overloaded = true;
    if (!timer_is_set(member->rest))
        timer_set(member->rest, backoff_next(&member->rest_backoff, 0));
    member_changed(member, true);
}

void health_note_failure(struct member *member, struct member_language *language,
                         const char *job_id, const char *why)
{
    member->failures++;
    remember_error(member, why);
    if (!health_has_probe(member)) {
        if (member->health == HEALTH_UP && !string_list_has(&member->failed_jobs, job_id))
            string_list_add(&member->failed_jobs, job_id);
        if (member->failed_jobs.count >= FAILED_JOBS_TO_GO_DOWN)
            go_down(member);
    } else if (member_quiet_ms(member)) {
        go_down(member); /* it cannot be probed yet */
    } else if (member->health == HEALTH_UP && !member->suspicions) {
        checkup_start_suspicious(member, member_is_executor(member) ? language : NULL);
    }
}

void health_note_inquiry(struct member *member, enum outcome outcome, const char *why)
{
    if (outcome == OUTCOME_BUSY)
        remember_error(member, why);
    else if (outcome != OUTCOME_DONE)
        health_note_failure(member, NULL, "", why);
    member_heed_quiet(member);
    member_changed(member, false);
}

void health_note_probe_passed(struct member *member, struct member_language *language)
{
    if (language) {
        if (language->health == LANGUAGE_DUE)
            log_info("backend %s runs %s again", member->config->name, language->config->id);
        language->health = LANGUAGE_WORKING;
        text_replace(&language->failure, NULL);
        member->first_to_try = (size_t)(language - member->languages);
    }
    note_proof(member);
    go_up(member);
}

void health_note_probe_busy(struct member *member, const char *why)
{
    health_note_busy(member, why);
    plan_recheck(member);
}

void health_note_probe_failed(struct member *member, struct member_language *language,
                              const char *why)
{
    text_replace(&language->failure, why);

    /* One that is down keeps its last error until the whole checkup has ended. */
    if (member->health != HEALTH_DOWN)
        remember_error(member, health_explain_language(language).text);
    if (member->health == HEALTH_UP && language->health != LANGUAGE_DUE)
        log_warning("backend %s: %s", member->config->name, member->last_error.text);
    language->health = LANGUAGE_BROKEN;
    member->first_to_try = (size_t)(language - member->languages) + 1;
    plan_recheck(member);
}

void health_note_unusable(struct member *member, const char *why)
{
    remember_error(member, why);
    go_down(member);
}

static size_t count_failures_like(const struct member *member, const char *failure)
{
    size_t count = 0;

    for (size_t i = 0; i < member->config->language_count; i++)
        count += text_equal(member->languages[i].failure, failure);
    return count;
}

/* Names the commonest cause, so that the order of the probes makes no difference. */
void health_note_no_language_works(struct member *member)
{
    const struct member_language *typical = member->languages;
    size_t failed = 0, alike = 0;
    struct error error;

    for (size_t i = 0; i < member->config->language_count; i++) {
        const struct member_language *language = &member->languages[i];
        size_t count = language->failure ? count_failures_like(member, language->failure) : 0;

        failed += count > 0;
        if (count > alike) {
            typical = language;
            alike = count;
        }
    }
    if (failed == 1)
        error = health_explain_language(typical);
    else if (alike == failed)
        error_set(&error, "no language passes its probe: %s", typical->failure);
    else
        error_set(&error, "no language passes its probe; %s",
                  health_explain_language(typical).text);
    health_note_unusable(member, error.text);
}

static void on_recheck(void *context)
{
    struct member *member = context;

    if (member->health == HEALTH_UP) {
        for (size_t i = 0; i < member->config->language_count; i++)
            if (member->languages[i].health == LANGUAGE_BROKEN)
                member->languages[i].health = LANGUAGE_DUE;
    } else if (!health_has_probe(member)) {
        member->health = HEALTH_ON_TRIAL;
    } else if (member->checkups || member_quiet_ms(member) ||
               (checkup_needs_slot(member) && member->busy >= member->config->slots)) {
        plan_recheck(member);
    } else {
        checkup_start(member, NULL);
    }
    member_changed(member, true);
}

static void on_rested(void *context)
{
    struct member *member = context;

    member_changed(member, member->backend->quiet_until != 0);
}

static void on_recount(void *context)
{
    struct member *member = context;

    if ((member->health == HEALTH_UP) != (member_capacity(member) > 0)) {
        if (member->checkups)
            timer_set(member->recount, RECOUNT_MS);
        else
            checkup_start(member, NULL);
    }
    member_changed(member, true);
}

void health_start(struct member *member)
{
    member->recheck = timer_new(member->setup->loop, on_recheck, member);
    member->recheck_backoff = (struct backoff){.first_ms = SECOND_MS, .ceiling_ms = 10 * SECOND_MS};
    member->recount = timer_new(member->setup->loop, on_recount, member);
    member->rest = timer_new(member->setup->loop, on_rested, member);
    member->rest_backoff = (struct backoff){.first_ms = 100, .ceiling_ms = 2 * SECOND_MS};
    if (health_has_probe(member))
        checkup_start(member, NULL);
    else
        go_up(member);
}

void health_stop(struct member *member)
{
    checkup_stop_all(member);
    timer_free(member->recheck);
    timer_free(member->rest);
    timer_free(member->recount);
    member->recount = NULL;
    string_list_clear(&member->failed_jobs);
}
