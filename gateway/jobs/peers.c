#include "gateway/jobs/peers.h"

#include <sys/param.h>

#include "protocol/base/text.h"

void peers_add_to_offer(json_object *offer, const struct config *config)
{
    json_object *backends = json_new_object();

    for (size_t i = 0; i < config->backend_count; i++) {
        json_object *backend = json_new_object();

        json_set_string(backend, "site", config->backends[i].site.hex);
        json_set_int(backend, "slots", config->backends[i].slots);
        json_set(backends, config->backends[i].name, backend);
    }
    json_set_string(offer, "namespace", config->redis.namespace);
    json_set_int(offer, "priority", config->pool.priority);
    json_set(offer, "backends", backends);
}

bool peers_is_peer(json_object *offer, const struct config *config)
{
    const char *namespace = json_member_string(offer, "namespace");

    return namespace && !text_equal(namespace, config->redis.namespace);
}

static bool agrees_on(json_object *offer, const struct backend_config *ours, struct error *conflict)
{
    const char *namespace = json_member_string(offer, "namespace");
    json_object *backends = json_member(offer, "backends", json_type_object);
    const char *site =
        json_member_string(json_member(backends, ours->name, json_type_object), "site");

    if (site && !text_equal(site, ours->site.hex))
        return error_set(
            conflict,
            "the backend \"%s\" is another judge to the Runner in the namespace \"%s\", "
            "which is in the same pool. Write its adapter and address alike in both, "
            "or give one of them another name",
            ours->name, namespace);
    if (site || !backends || !ours->adapter->account)
        return true;
    /* Turns are taken by name, so two names for one account could take each other's verdicts. */
    json_object_object_foreach (backends, name, theirs)
        if (text_equal(json_member_string(theirs, "site"), ours->site.hex))
            return error_set(conflict,
                             "the account of the backend \"%s\" is called \"%s\" by the Runner in "
                             "the namespace \"%s\", which is in the same pool. Give it one name",
                             ours->name, name, namespace);
    return true;
}

bool peers_agree(json_object *peers, const struct config *config, struct error *conflict)
{
    json_object_object_foreach (peers, id, offer) {
        (void)id;
        for (size_t i = 0; i < config->backend_count; i++)
            if (!agrees_on(offer, &config->backends[i], conflict))
                return false;
    }
    return true;
}

int64_t peers_least_slots(json_object *peers, const char *backend, int64_t slots)
{
    json_object_object_foreach (peers, id, offer) {
        json_object *backends = json_member(offer, "backends", json_type_object);
        int64_t theirs;

        (void)id;
        if (json_member_int(json_member(backends, backend, json_type_object), "slots", &theirs))
            slots = MIN(slots, theirs);
    }
    return slots;
}

bool peers_have_priority(json_object *peers, int64_t priority)
{
    json_object_object_foreach (peers, id, offer) {
        int64_t theirs;

        (void)id;
        if (json_member_int(offer, "priority", &theirs) && theirs <= priority)
            return true;
    }
    return false;
}
