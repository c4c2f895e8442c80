/* The events that are not the moves of jobs: what operators did, and changes of health. They go to
 * aj:events with the rest, and also to aj:journal, where traffic cannot push them out. */
#pragma once

#include "gateway/redis/client.h"
#include "gateway/redis/redis.h"

#define JOURNAL_MAX_ENTRIES 50000 /* as in shared/journal.lua */

/* `fields` is a flat object of strings and integers. Nothing is recorded while Redis is away. */
void journal_add(struct redis *redis, json_object *fields);

/* For a command that an operator has carried out without the gateways. */
struct journal_order {
    const char *action;
    const char *target;
    const char *by;
    const char *reason; /* may be NULL */
};

bool journal_add_order(struct redis_client *client, struct journal_order order,
                       struct error *error);
