/* The two calls that prove the key. Each first asks for a nonce, and signs it. */
#pragma once

#include "protocol/runner/identity.h"
#include "protocol/runner/server.h"

struct registration {
    const char *name;
    bool external;
    const struct string_list *tags;
    const struct string_list *problem_types;
};

/* A reply that is OK has `state`. A key that the Server does not know is registered unsigned. */
struct call *handshake_register(const struct server *server, const struct identity *identity,
                                const struct registration *registration, reply_fn *done,
                                void *context);

/* A reply that is OK has `token`. REPLY_MISSING means that the Server does not know the key. */
struct call *handshake_get_token(const struct server *server, const struct identity *identity,
                                 reply_fn *done, void *context);
