/* A connection to one Redis or Sentinel, on the event loop: the name look-up, TLS, the log-in, and
 * then commands, which run in the order in which they are sent.
 *
 * Silence and an error reply both end it. It can then be opened again, to the same place or to
 * another. */
#pragma once

#include <hiredis/hiredis.h>

#include "gateway/config/config.h"
#include "gateway/redis/words.h"

#define CONNECTION_SILENCE_MS (4 * SECOND_MS)

/* What the pointers name must outlast the connection. */
struct connection_setup {
    struct loop *loop;
    const struct redis_tls *tls;
    const char *username; /* may be NULL */
    const char *password; /* the same */
    int database;
    void (*opened)(void *context);
    void (*lost)(void *context, const char *why); /* also if it never opened */
    void *context;
};

NEVER_NULL struct connection *connection_new(const struct connection_setup *setup);

/* Not for use inside one of its callbacks. */
void connection_free(struct connection *connection);

/* For a connection that is neither open nor being opened. Each leads to `opened` or to `lost`. */
void connection_open(struct connection *connection, const struct redis_address *address);
void connection_open_socket(struct connection *connection, const char *path);

/* Closes it, and calls `lost` on the next turn of the loop. The first reason is the one told. */
void connection_fail(struct connection *connection, const char *format, ...) PRINTF_LIKE(2, 3);

bool connection_is_open(const struct connection *connection);

/* Whether any command waits for its reply. */
bool connection_is_busy(const struct connection *connection);

typedef void connection_reply_fn(void *context, const redisReply *reply);

/* Only while it is open. `done` may be NULL. It gets NULL, before `lost` is called, if the
 * connection ended first; it never gets an error reply. Cancelling does not stop the command. */
struct call *connection_send(struct connection *connection, const char **words, size_t count,
                             connection_reply_fn *done, void *context);

/* The same for EVAL, with its keys and arguments. `source` is not copied, since thousands of calls
 * can be waiting, and so it must outlast the connection. */
struct call *connection_eval(struct connection *connection, const char *source, size_t key_count,
                             const struct words *words, connection_reply_fn *done, void *context);

/* Helpers for replies of any shape. Each gives NULL if there is no such thing. */
const redisReply *reply_item(const redisReply *reply, size_t index);
const char *reply_text(const redisReply *reply);
char *reply_field(const redisReply *names_and_values, const char *name);
