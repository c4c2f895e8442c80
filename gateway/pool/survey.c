/* What the pool can be asked, as opposed to told. */
#include <utlist.h>

#include "gateway/pool/health.h"
#include "gateway/pool/queue.h"
#include "protocol/base/text.h"
#include "protocol/problem/package.h"

const struct backend_config *pool_find_site(const struct pool *pool, const char *backend,
                                            const char *site)
{
    const struct member *named = roster_find(&pool->roster, backend);

    if (named && (!site || text_equal(named->config->site.hex, site)))
        return named->config;
    for (size_t i = 0; i < pool->roster.count; i++)
        if (text_equal(pool->roster.members[i]->config->site.hex, site))
            return pool->roster.members[i]->config;
    return NULL;
}

static void add_slots(const struct member *member, const struct slot_request ***list, size_t *count)
{
    const struct slot *slot;

    *list = xreallocarray(*list, *count + (size_t)member->busy + 1, sizeof(struct slot_request *));
    DL_FOREACH (member->slots, slot)
        if (slot->granted || slot->asking)
            (*list)[(*count)++] = &slot->request;
}

const struct slot_request **pool_list_slots(const struct pool *pool, const char *backend,
                                            size_t *count)
{
    const struct member *member = roster_find(&pool->roster, backend);
    const struct slot_request **list = NULL;

    *count = 0;
    if (member)
        add_slots(member, &list, count);
    LL_FOREACH (pool->roster.retired, member)
        if (text_equal(member->config->name, backend))
            add_slots(member, &list, count);
    return list;
}

bool pool_serves(const struct pool *pool, const struct demand *demand)
{
    for (size_t i = 0; i < pool->roster.count; i++)
        if (member_serves(pool->roster.members[i], demand))
            return true;
    return false;
}

bool pool_has(const struct pool *pool, enum adapter_kind kind, const char *problem_type)
{
    for (size_t i = 0; i < pool->roster.count; i++) {
        const struct backend_config *config = pool->roster.members[i]->config;

        if (config->kind == kind && string_list_has(&config->problem_types, problem_type))
            return true;
    }
    return false;
}

static bool is_wanted_by_others(const struct pool *pool)
{
    const struct entry *entry;

    DL_FOREACH (pool->waiting, entry)
        if (!entry->stranded && !entry->asking)
            return true;
    return pool->expects_work;
}

static bool is_alike(const struct backend_config *a, const struct backend_config *b)
{
    return a->adapter == b->adapter && a->kind == b->kind && a->priority == b->priority &&
           text_equal(a->group, b->group);
}

struct spare_slots pool_spare_slots(struct pool *pool, const struct member *lead,
                                    const struct demand *demand)
{
    struct spare_slots spare = {0};

    if (is_wanted_by_others(pool))
        return spare;
    for (size_t i = 0; i < pool->roster.count; i++) {
        struct member *member = pool->roster.members[i];
        struct member_language *language = member_language(member, demand->language);

        if (!is_alike(member->config, lead->config) || !member_serves(member, demand) ||
            member->overloaded || member->is_drained)
            continue;
        health_try_language(member, language);
        if (health_is_preparing(member, language)) {
            spare.count += member->config->slots;
        } else if (language->health == LANGUAGE_WORKING && member_free_slots(member) > 0) {
            spare.count += member_free_slots(member);
            if (!spare.member || member->busy < spare.member->busy)
                spare.member = member;
        }
    }
    return spare;
}

struct pool_load pool_load(const struct pool *pool)
{
    struct pool_load load = {.stranded = pool->stranded};
    int64_t replicas = pool->setup.arbiter->replicas, shared = 0;

    for (size_t i = 0; i < pool->roster.count; i++) {
        const struct member *member = pool->roster.members[i];

        if (member->config->checkers_only)
            continue;
        load.usable_slots += member_usable_slots(member);
        load.free_slots += member_free_slots(member);
        if (!member->backend->calls->capacity)
            shared += member_usable_slots(member);
        if (member->health == HEALTH_DOWN || member->is_drained)
            load.marooned += member->attempts;
    }
    load.others_slots = shared - (shared + replicas - 1) / replicas;
    return load;
}

static void add_type(struct string_list *types, const char *type)
{
    if (!string_list_has(types, type))
        string_list_add(types, type);
}

void pool_list_types(const struct pool *pool, struct string_list *types)
{
    for (size_t i = 0; i < pool->roster.count; i++) {
        const struct member *member = pool->roster.members[i];
        const struct backend_config *config = member->config;

        if (member->health == HEALTH_DOWN || member->is_drained || config->checkers_only)
            continue;
        for (size_t k = 0; k < config->problem_types.count; k++)
            add_type(types, config->problem_types.items[k]);
    }
    /* With every backend down nothing is claimed, not even this. */
    if (pool->setup.config->judging.output_only && types->count &&
        !pool_has(pool, ADAPTER_GRADER, OUTPUT_ONLY_TYPE))
        add_type(types, OUTPUT_ONLY_TYPE);
}

const struct config *pool_config(const struct pool *pool)
{
    return pool->setup.config;
}

const struct member *const *pool_members(const struct pool *pool, size_t *count)
{
    *count = pool->roster.count;
    return (const struct member *const *)pool->roster.members;
}
