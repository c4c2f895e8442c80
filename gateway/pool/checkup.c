#include "gateway/pool/checkup.h"

#include <utlist.h>

#include "gateway/pool/health.h"
#include "gateway/pool/probe.h"
#include "gateway/pool/slot.h"

/* How long to look for a language that works. The next checkup goes on from there. */
#define SEARCH_MS (10 * SECOND_MS)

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

/* These two are false if the checkup goes on. */
static bool take_pass(struct checkup *checkup)
{
    struct member *member = checkup->member;

    if (checkup->trying || !member_is_executor(member)) {
        health_note_probe_passed(member, checkup->trying);
        tell(checkup, OUTCOME_DONE, NULL);
        return true;
    }
    if (probe_next_language(checkup))
        return false;
    health_note_unusable(member, "it has none of the languages configured for it");
    return true;
}

static bool take_failure(struct checkup *checkup, const char *why)
{
    struct member *member = checkup->member;
    struct member_language *language = checkup->trying;

    if (!language) {
        health_note_unusable(member, why);
        return true;
    }

    bool is_news = language->health != LANGUAGE_DUE;
    health_note_probe_failed(member, language, why);
    tell(checkup, OUTCOME_FAILED, health_explain_language(language).text);
    if (!is_news)
        return true; /* so there is no reason to doubt the other languages */
    suspect(checkup);
    if (probe_next_language(checkup))
        return false;
    health_note_no_language_works(member);
    return true;
}

static void on_probe(void *context, enum outcome outcome, const char *why)
{
    struct checkup *checkup = context;
    struct member *member = checkup->member;

    checkup->probe = NULL;
    member_heed_quiet(member);
    if (outcome == OUTCOME_BUSY) {
        health_note_probe_busy(member, why);
        tell(checkup, OUTCOME_BUSY, why);
    } else if (!(outcome == OUTCOME_DONE ? take_pass(checkup) : take_failure(checkup, why))) {
        return;
    }
    tell(checkup, OUTCOME_FAILED, member->last_error.text); /* unless it has been told */
    checkup_free(checkup);
}

static void stop_listening(struct call *call)
{
    ((struct checkup *)call)->done = NULL;
}

static void on_slot(void *context, struct slot *slot)
{
    struct checkup *checkup = context;

    checkup->slot = slot;
    if (checkup->member->backend->calls->probe)
        checkup->probe = probe_start(checkup->member, NULL, on_probe, checkup);
    else
        on_probe(checkup, OUTCOME_DONE, NULL);
}

bool checkup_needs_slot(const struct member *member)
{
    return !member_stores_submissions(member) && !member->backend->calls->capacity;
}

static struct checkup *checkup_new(struct member *member, struct member_language *asked)
{
    struct checkup *checkup = xcalloc(1, sizeof *checkup);

    *checkup = (struct checkup){
        .call = {stop_listening}, .member = member, .asked = asked, .began = clock_steady_ms()};
    DL_APPEND(member->checkups, checkup);
    checkup->probe = checkup_needs_slot(member) ? slot_await(member, on_slot, checkup)
                                                : probe_start(member, NULL, on_probe, checkup);
    return checkup;
}

void checkup_start(struct member *member, struct member_language *language)
{
    checkup_new(member, language);
}

void checkup_start_suspicious(struct member *member, struct member_language *language)
{
    suspect(checkup_new(member, language));
}

struct call *checkup_confirm(struct member *member, struct member_language *language,
                             outcome_fn *done, void *context)
{
    struct checkup *checkup = checkup_new(member, language);

    checkup->done = done;
    checkup->context = context;
    return &checkup->call;
}

bool checkup_is_about(const struct member *member, const struct member_language *language)
{
    const struct checkup *checkup;

    DL_FOREACH (member->checkups, checkup)
        if (checkup->asked == language)
            return true;
    return false;
}

void checkup_stop_all(struct member *member)
{
    struct checkup *checkup, *next;

    DL_FOREACH_SAFE (member->checkups, checkup, next)
        checkup_free(checkup);
}
