/* A gateway's side of orders.h. A link of its own waits on the stream of orders. Wishes and orders
 * are then collected, and answered, over the ledger's link, so that an answer reaches Redis after
 * all that carrying the order out has written. */
#pragma once

#include "gateway/redis/commands.h"
#include "gateway/redis/redis.h"
#include "protocol/base/buffer.h"
#include "protocol/base/json.h"

struct inbox_setup {
    struct redis *redis;

    /* All of aj:control, as {field: {by, at}}: before any order, and every few seconds. */
    void (*wished)(void *context, json_object *wishes);

    /* Runs once for each order. False refuses it. `message` is for the operator. */
    bool (*obey)(void *context, const struct order *order, struct buffer *message);
    void *context;
};

/* The ledger must outlast it. */
NEVER_NULL struct inbox *inbox_new(const struct inbox_setup *setup);
void inbox_free(struct inbox *inbox);

/* Looks now, if the ledger is open, and writes back the wishes that Redis has lost. */
void inbox_collect(struct inbox *inbox);
