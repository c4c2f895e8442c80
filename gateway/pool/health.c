#include "gateway/pool/health.h"

#include <utlist.h>

#include "gateway/pool/probe.h"
#include "gateway/pool/slot.h"
#include "protocol/base/text.h"

#define FAILED_JOBS_TO_GO_DOWN 3
#define RECOUNT_MS 10
#define SEARCH_MS \
    (10 * SECOND_MS) /* for a language that works; the next checkup goes on from there */

/* The adapter's probe, and then on an executor one program after another until one passes. */
struct checkup {
    struct call call;
    struct member *member;
    struct slot *slot;
    struct call *probe;             /* or the wait for a slot */
    struct member_language *asked;  /* the language in question, if there is one */
    struct member_language *trying; /* NULL during the adapter's probe */
    int programs;
    int64_t began;
    bool suspicious;  /* it counts among the member's suspicions */
    outcome_fn *done; /* hears about `asked`; NULL once it has */
    void *context;
    struct checkup *prev, *next;
};

static bool is_executor(const struct member *member)
{
    return member->config->kind == ADAPTER_EXECUTOR;
}

bool health_has_probe(const struct member *member)
{
    return is_executor(member) || member->backend->calls->probe;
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

static void go_up(struct member *member)
{
    if (member->health == HEALTH_UP)
        return;
    log_info("backend %s is up", member->config->name);
    member->health = HEALTH_UP;
    backoff_reset(&member->recheck_backoff);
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

static void suspect(struct checkup *checkup)
{
    if (!checkup->suspicious)
        checkup->member->suspicions++;
    checkup->suspicious = true;
    member_changed(checkup->member, true);
}

static void checkup_free(struct checkup *checkup)
{
    struct member *member = checkup->member;

    call_cancel(&checkup->probe);
    DL_DELETE(member->checkups, checkup);
    member->suspicions -= checkup->suspicious;
    slot_free(checkup->slot);
    member_changed(member, true);
    free(checkup);
}

static void tell(struct checkup *checkup, enum outcome outcome, const char *why)
{
    outcome_fn *done = checkup->done;

    checkup->done = NULL;
    if (done)
        done(checkup->context, outcome, why);
}

/* The language in question, then those that worked before, then the rest in turn. */
static struct member_language *next_language(const struct checkup *checkup)
{
    const struct member *member = checkup->member;
    size_t count = member->config->language_count;
    struct member_language *untried = NULL;

    if (checkup->asked && !checkup->trying)
        return checkup->asked;
    if (checkup->programs > 1 && clock_steady_ms() - checkup->began > SEARCH_MS)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        struct member_language *language = &member->languages[(member->first_to_try + i) % count];

        if (language->health == LANGUAGE_WORKING && member_offers(member, language))
            return language;
        if (!untried && language->health == LANGUAGE_UNTRIED && member_offers(member, language))
            untried = language;
    }
    return untried;
}

static void pass(struct checkup *checkup)
{
    struct member *member = checkup->member;

    if (checkup->trying) {
        if (checkup->trying->health == LANGUAGE_DUE)
            log_info("backend %s runs %s again", member->config->name, checkup->trying->config->id);
        checkup->trying->health = LANGUAGE_WORKING;
        member->first_to_try = (size_t)(checkup->trying - member->languages);
    }
    note_proof(member);
    go_up(member);
    tell(checkup, OUTCOME_DONE, NULL);
}

static void break_language(struct member *member, struct member_language *language, const char *why)
{
    struct error error;

    error_set(&error, "the probe of %s failed: %s", language->config->id, why);
    remember_error(member, error.text);
    if (member->health == HEALTH_UP && language->health != LANGUAGE_DUE)
        log_warning("backend %s: %s", member->config->name, error.text);
    language->health = LANGUAGE_BROKEN;
    text_replace(&language->problem, error.text);
    member->first_to_try = (size_t)(language - member->languages) + 1;
    plan_recheck(member);
}

static void on_probe(void *context, enum outcome outcome, const char *why);

/* False if no program is left to try. */
static bool probe_next_language(struct checkup *checkup)
{
    struct member_language *language = next_language(checkup);

    if (!language)
        return false;
    checkup->trying = language;
    checkup->programs++;
    checkup->probe = probe_start(checkup->member, language, on_probe, checkup);
    return true;
}

/* False if the checkup goes on. */
static bool conclude(struct checkup *checkup, enum outcome outcome, const char *why)
{
    struct member *member = checkup->member;

    if (outcome == OUTCOME_BUSY) {
        health_note_busy(member, why);
        plan_recheck(member);
        tell(checkup, OUTCOME_BUSY, why);
        return true;
    }
    if (outcome == OUTCOME_DONE && (checkup->trying || !is_executor(member))) {
        pass(checkup);
        return true;
    }

    if (outcome == OUTCOME_DONE) {
        if (probe_next_language(checkup))
            return false;
        remember_error(member, "it has none of the languages configured for it");
    } else if (checkup->trying) {
        bool known_broken = checkup->trying->health == LANGUAGE_DUE;

        break_language(member, checkup->trying, why);
        if (known_broken)
            return true; /* no news, so no reason to doubt the other languages */
        suspect(checkup);
        tell(checkup, OUTCOME_FAILED, member->last_error.text);
        if (probe_next_language(checkup))
            return false;
    } else {
        remember_error(member, why);
    }
    go_down(member);
    return true;
}

static void on_probe(void *context, enum outcome outcome, const char *why)
{
    struct checkup *checkup = context;

    checkup->probe = NULL;
    member_heed_quiet(checkup->member);
    if (conclude(checkup, outcome, why)) {
        tell(checkup, OUTCOME_FAILED, checkup->member->last_error.text);
        checkup_free(checkup);
    }
}

static void stop_listening(struct call *call)
{
    ((struct checkup *)call)->done = NULL;
}

static void begin_checkup(void *context, struct slot *slot)
{
    struct checkup *checkup = context;

    checkup->slot = slot;
    if (checkup->member->backend->calls->probe)
        checkup->probe = probe_start(checkup->member, NULL, on_probe, checkup);
    else if (!probe_next_language(checkup))
        on_probe(checkup, OUTCOME_DONE, NULL);
}

/* A remote grader's probe is only a read, and its slots may all be taken by pending tickets. */
static bool probe_needs_slot(const struct member *member)
{
    return !member_stores_submissions(member) && !member->backend->calls->capacity;
}

static struct checkup *checkup_start(struct member *member, struct member_language *asked)
{
    struct checkup *checkup = xcalloc(1, sizeof *checkup);

    *checkup = (struct checkup){
        .call = {stop_listening}, .member = member, .asked = asked, .began = clock_steady_ms()};
    DL_APPEND(member->checkups, checkup);
    checkup->probe = probe_needs_slot(member) ? slot_await(member, begin_checkup, checkup)
                                              : probe_start(member, NULL, on_probe, checkup);
    return checkup;
}

static bool is_probing(const struct member *member, const struct member_language *language)
{
    const struct checkup *checkup;

    DL_FOREACH (member->checkups, checkup)
        if (checkup->asked == language)
            return true;
    return false;
}

struct call *health_confirm(struct member *member, struct member_language *language,
                            outcome_fn *done, void *context)
{
    struct checkup *checkup = checkup_start(member, language);

    checkup->done = done;
    checkup->context = context;
    return &checkup->call;
}

void health_try_language(struct member *member, struct member_language *language)
{
    if ((language->health == LANGUAGE_UNTRIED || language->health == LANGUAGE_DUE) &&
        member_free_slots(member) > 0 && !is_probing(member, language))
        checkup_start(member, language);
}

bool health_is_preparing(const struct member *member, const struct member_language *language)
{
    if (member->overloaded || member->suspicions)
        return false;
    if (member->health == HEALTH_STARTING)
        return true;
    return member->health == HEALTH_UP && language && language->health == LANGUAGE_UNTRIED &&
           is_probing(member, language);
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
        suspect(checkup_start(member, is_executor(member) ? language : NULL));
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
               (probe_needs_slot(member) && member->busy >= member->config->slots)) {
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
    struct checkup *checkup, *next;

    DL_FOREACH_SAFE (member->checkups, checkup, next)
        checkup_free(checkup);
    timer_free(member->recheck);
    timer_free(member->rest);
    timer_free(member->recount);
    member->recount = NULL;
    string_list_clear(&member->failed_jobs);
}
