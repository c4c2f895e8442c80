#include "gateway/pool/member.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

#include "gateway/pool/health.h"
#include "gateway/pool/poller.h"
#include "gateway/pool/turns.h"
#include "protocol/base/text.h"

bool demand_equal(const struct demand *a, const struct demand *b)
{
    return a->checks == b->checks && a->takes_executor == b->takes_executor &&
           a->takes_grader == b->takes_grader && text_equal(a->problem_type, b->problem_type) &&
           text_equal(a->language, b->language) && text_equal(a->judge, b->judge) &&
           text_equal(a->problem, b->problem) && text_equal(a->backend, b->backend) &&
           text_equal(a->site, b->site) &&
           text_equal(a->interactor_language, b->interactor_language);
}

/* A judge that stores submissions can have thousands of slots, and must not get as many calls. */
#define MAX_SENDING 16

bool backend_is_called(const struct backend_config *config, const char *name)
{
    return text_equal(name, config->name) || text_equal(name, config->group);
}

static void on_machines_changed(void *context)
{
    struct member *member = context;

    if (member->recount)
        timer_ensure(member->recount, 0);
}

struct member *member_new(const struct config *config, const struct backend_config *backend,
                          const struct member_setup *setup)
{
    struct member *member = xcalloc(1, sizeof *member);

    *member = (struct member){
        .setup = setup,
        .config = backend,
        .tuned_by = config_hold(config),
        .opened_by = config_hold(config),
        .judge_setup = {.loop = setup->loop,
                        .name = backend->name,
                        .options = backend->options,
                        .work_folder = setup->work_folder,
                        .only_looks = setup->only_looks,
                        .changed = on_machines_changed,
                        .context = member},
        .languages = xcalloc(backend->language_count, sizeof *member->languages),
    };
    memcpy(member->judge_setup.secret, setup->secret, JUDGE_SECRET_BYTES);
    for (size_t i = 0; i < backend->language_count; i++)
        member->languages[i].config = &backend->languages[i];
    member->backend = backend->adapter->open(&member->judge_setup);
    if (member->backend->calls->poll)
        member->poller = poller_new(member);
    member->turns = turns_new(member);
    health_start(member);
    return member;
}

void member_retune(struct member *member, const struct config *config,
                   const struct backend_config *backend)
{
    const struct config *former = member->tuned_by;

    member->config = backend;
    member->tuned_by = config_hold(config);
    config_free(former);
    member_changed(member, true);
}

void member_free(struct member *member)
{
    health_stop(member);
    assert(!member->slots);
    turns_free(member->turns);
    poller_free(member->poller);
    member->backend->calls->close(member->backend);
    for (size_t i = 0; i < member->config->language_count; i++)
        free(member->languages[i].failure);
    free(member->languages);
    config_free(member->tuned_by);
    config_free(member->opened_by);
    free(member);
}

struct member_language *member_language(const struct member *member, const char *id)
{
    for (size_t i = 0; i < member->config->language_count; i++)
        if (text_equal(member->languages[i].config->id, id))
            return &member->languages[i];
    return NULL;
}

bool member_offers(const struct member *member, const struct member_language *language)
{
    const struct judge_calls *calls = member->backend->calls;

    return !calls->offers || calls->offers(member->backend, language->config);
}

static bool suits_role(const struct member *member, const struct demand *demand)
{
    const struct member_language *interactor = member_language(member, demand->interactor_language);

    if (demand->checks)
        return member->backend->runs_checkers &&
               member->config->checkers_only == member->setup->keeps_checkers_apart;
    if (demand->interactor_language &&
        !(member->backend->joins_programs && interactor && member_offers(member, interactor)))
        return false;
    return !member->config->checkers_only;
}

bool member_serves(const struct member *member, const struct demand *demand)
{
    const struct backend_config *config = member->config;
    const struct member_language *language = member_language(member, demand->language);

    if (!(member_is_executor(member) ? demand->takes_executor && suits_role(member, demand)
                                     : demand->takes_grader))
        return false;
    if (demand->backend)
        return text_equal(demand->backend, config->name) &&
               text_equal(demand->site, config->site.hex);
    if (demand->judge && !backend_is_called(config, demand->judge))
        return false;
    return string_list_has(&config->problem_types, demand->problem_type) &&
           (language ? member_offers(member, language) : config->language_count == 0);
}

bool member_is_executor(const struct member *member)
{
    return member->config->kind == ADAPTER_EXECUTOR;
}

bool member_stores_submissions(const struct member *member)
{
    return member->backend->calls->prepare;
}

enum readiness member_readiness(const struct member *member, const struct demand *demand,
                                struct error *why)
{
    const struct judge *backend = member->backend;

    /* Work that names no problem is let through, to be refused with the reason. */
    if (!backend->calls->readiness || !demand->problem)
        return READINESS_FREE;
    const struct member_language *listed = member_language(member, demand->language);
    const char *judge_id = listed ? listed->config->judge_id : NULL;

    return backend->calls->readiness(backend, demand->problem,
                                     judge_id ? judge_id : demand->language, why);
}

int64_t member_capacity(const struct member *member)
{
    const struct judge *backend = member->backend;
    int64_t slots = member->config->slots;

    return backend->calls->capacity ? MIN(backend->calls->capacity(backend), slots) : slots;
}

int64_t member_usable_slots(const struct member *member)
{
    if (member->is_drained || member->is_retired)
        return 0;
    if (member->health == HEALTH_ON_TRIAL)
        return 1;
    return member->health == HEALTH_UP && !member->suspicions ? member_capacity(member) : 0;
}

int64_t member_free_slots(const struct member *member)
{
    if (timer_is_set(member->rest) || member_quiet_ms(member))
        return 0;
    int64_t free_slots = member_usable_slots(member) - member->busy;

    if (member_stores_submissions(member))
        free_slots = MIN(free_slots, MAX_SENDING - (member->busy - member->watching));
    return MAX(free_slots, 0);
}

int64_t member_quiet_ms(const struct member *member)
{
    int64_t until = member->backend->quiet_until;

    return until ? MAX(until - clock_steady_ms(), 0) : 0;
}

void member_heed_quiet(struct member *member)
{
    int64_t quiet_ms = member_quiet_ms(member);

    if (quiet_ms) {
        timer_set(member->rest, quiet_ms + 1);
        member_changed(member, true);
    }
}

bool member_may_be_asked(const struct member *member)
{
    return (member->health == HEALTH_UP || !health_has_probe(member)) && !member_quiet_ms(member);
}

bool member_takes_work(const struct member *member)
{
    return member_may_be_asked(member) && !member->is_drained && !member->is_retired;
}

int64_t member_poll_pause_ms(const struct member *member)
{
    const struct judge *backend = member->backend;
    /* A judge that rations submissions is polled no more often for there being replicas. */
    int64_t sharers = backend->submit_interval_ms ? member->setup->arbiter->replicas : 1;

    return MAX(backend->poll_interval_ms * sharers, member_quiet_ms(member));
}

void member_changed(struct member *member, bool health_too)
{
    member->version++;
    member->setup->changed(member->setup->context, health_too);
}

const char *member_state_name(const struct member *member)
{
    if (member->health == HEALTH_STARTING)
        return "starting";
    if (member->health == HEALTH_UP)
        return member->suspicions ? "suspect" : "up";
    return "down";
}
