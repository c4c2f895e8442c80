/* A gateway's side of commands.h. A link of its own waits on the stream of commands. Settings and
 * commands are then collected, and answered, over the gateway's main link, so that an answer
 * reaches Redis after all that carrying the command out has written. */
#pragma once

#include "gateway/redis/commands.h"
#include "gateway/redis/redis.h"
#include "protocol/base/buffer.h"
#include "protocol/base/json.h"

struct inbox_setup {
    struct redis *redis;

    /* All of aj:control, as {field: {by, at}}: before any command, and every few seconds. */
    void (*settings_read)(void *context, json_object *settings);

    /* Runs once for each command. False refuses it. `message` is for the operator. */
    bool (*obey)(void *context, const struct operator_command *command, struct buffer *message);
    void *context;
};

/* The `redis` must outlast it. */
NEVER_NULL struct inbox *inbox_new(const struct inbox_setup *setup);
void inbox_free(struct inbox *inbox);

/* Looks now, if Redis is open, and writes back the settings that Redis has lost. */
void inbox_collect(struct inbox *inbox);
