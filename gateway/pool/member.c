#include "gateway/pool/member.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "gateway/pool/health.h"
#include "gateway/pool/poller.h"
#include "protocol/base/text.h"

bool backend_is_called(const struct backend_config *config, const char *name)
{
    return text_equal(name, config->name) || text_equal(name, config->group);
}

void member_open(struct member *member, const struct backend_config *config,
                 const struct member_setup *setup)
{
    *member = (struct member){
        .setup = setup,
        .config = config,
        .backend_setup = {.loop = setup->loop,
                          .name = config->name,
                          .options = config->options,
                          .work_folder = setup->work_folder},
        .languages = xcalloc(config->language_count, sizeof *member->languages),
    };
    memcpy(member->backend_setup.secret, setup->secret, BACKEND_SECRET_BYTES);
    for (size_t i = 0; i < config->language_count; i++)
        member->languages[i].config = &config->languages[i];
    member->backend = config->adapter->open(&member->backend_setup);
    if (member->backend->calls->poll)
        member->poller = poller_new(setup->loop, member->backend);
    health_start(member);
}

void member_close(struct member *member)
{
    health_stop(member);
    assert(!member->slots);
    poller_free(member->poller);
    member->backend->calls->close(member->backend);
    for (size_t i = 0; i < member->config->language_count; i++)
        free(member->languages[i].problem);
    free(member->languages);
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
    const struct backend_calls *calls = member->backend->calls;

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

    if (!(config->kind == ADAPTER_EXECUTOR ? demand->takes_executor && suits_role(member, demand)
                                           : demand->takes_grader))
        return false;
    if (demand->backend && !text_equal(demand->backend, config->name))
        return false;
    if (demand->judge && !backend_is_called(config, demand->judge))
        return false;
    return string_list_has(&config->problem_types, demand->problem_type) &&
           (language ? member_offers(member, language) : config->language_count == 0);
}

int64_t member_usable_slots(const struct member *member)
{
    if (member->health == HEALTH_ON_TRIAL)
        return 1;
    return member->health == HEALTH_UP && !member->suspicions ? member->config->slots : 0;
}

int64_t member_free_slots(const struct member *member)
{
    return timer_is_set(member->rest) ? 0 : MAX(member_usable_slots(member) - member->busy, 0);
}

struct slot *member_take_slot(struct member *member, const char *holder)
{
    static uint64_t serial;
    struct slot *slot = xcalloc(1, sizeof *slot);

    assert(member->busy < member->config->slots);
    slot->holder = xasprintf("%s/%" PRIu64, holder, ++serial);
    DL_APPEND(member->slots, slot);
    member->busy++;
    member_changed(member, false);
    return slot;
}

void member_free_slot(struct member *member, struct slot *slot)
{
    DL_DELETE(member->slots, slot);
    member->busy--;
    free(slot->holder);
    free(slot);
    member_changed(member, false);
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
