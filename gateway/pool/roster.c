#include "gateway/pool/roster.h"

#include <utlist.h>

#include "protocol/base/text.h"

struct member *roster_find(const struct roster *roster, const char *name)
{
    for (size_t i = 0; i < roster->count; i++)
        if (text_equal(roster->members[i]->config->name, name))
            return roster->members[i];
    return NULL;
}

static struct member *enlist(struct roster *roster, const struct config *config,
                             const struct backend_config *backend)
{
    struct member *former = roster_find(roster, backend->name);

    if (former && backend_is_same(former->config, backend)) {
        former->is_retired = false;
        member_retune(former, config, backend);
        return former;
    }
    struct member *member = member_new(config, backend, &roster->setup);
    member->is_drained = string_list_has(&roster->drained, backend->name);
    if (former) {
        member->results = former->results;
        member->failures = former->failures;
    }
    return member;
}

void roster_follow(struct roster *roster, const struct config *config)
{
    struct member **members = xcalloc(config->backend_count, sizeof(struct member *));
    size_t count = 0;

    for (size_t i = 0; i < roster->count; i++)
        roster->members[i]->is_retired = true;
    roster->setup.keeps_checkers_apart = false;
    for (size_t i = 0; i < config->backend_count; i++) {
        const struct backend_config *backend = &config->backends[i];

        roster->setup.keeps_checkers_apart |= backend->checkers_only;
        if (!roster->only || backend->checkers_only || backend_is_called(backend, roster->only))
            members[count++] = enlist(roster, config, backend);
    }
    for (size_t i = 0; i < roster->count; i++)
        if (roster->members[i]->is_retired)
            LL_PREPEND(roster->retired, roster->members[i]);
    free(roster->members);
    roster->members = members;
    roster->count = count;
}

void roster_drain(struct roster *roster, const char *name, bool drained)
{
    struct member *member = roster_find(roster, name);

    string_list_remove(&roster->drained, name);
    if (drained)
        string_list_add(&roster->drained, name);
    if (member && member->is_drained != drained) {
        log_info("backend %s is %s", name, drained ? "drained" : "enabled");
        member->is_drained = drained;
        member_changed(member, true);
    }
}

struct member *roster_take_idle(struct roster *roster)
{
    struct member *member;

    LL_FOREACH (roster->retired, member) {
        if (!member->busy && !member->attempts) {
            LL_DELETE(roster->retired, member);
            return member;
        }
    }
    return NULL;
}

void roster_clear(struct roster *roster)
{
    struct member *member, *next;

    for (size_t i = 0; i < roster->count; i++)
        member_free(roster->members[i]);
    LL_FOREACH_SAFE (roster->retired, member, next)
        member_free(member);
    free(roster->members);
    string_list_clear(&roster->drained);
}
