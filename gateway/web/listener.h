/* HTTP on libevent's evhttp, with the limits that evhttp lacks: on connections, on their rate, and
 * on the time and the bytes that each may take. A connection carries one request. */
#pragma once

#include "protocol/base/call.h"
#include "protocol/base/json.h"
#include "protocol/base/loop.h"

enum status {
    STATUS_OK = 200,
    STATUS_BAD_REQUEST = 400,
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    STATUS_WRONG_METHOD = 405,
    STATUS_CONFLICT = 409,
    STATUS_UNAVAILABLE = 503,
    STATUS_UNANSWERED = 504,
};

/* A request that wants its answer. The answer ends it. */
struct web_exchange;

/* Must answer, or call exchange_await(). */
typedef void exchange_fn(void *context, struct web_exchange *exchange);

/* `address` is host:port. A name is looked up at once, so this is for before the loop runs. */
struct web_listener *listener_new(struct loop *loop, const char *address, exchange_fn *handle,
                                  void *context, struct error *error);
void listener_free(struct web_listener *listener);

/* Otherwise it is GET or HEAD. */
bool exchange_is_post(const struct web_exchange *exchange);

/* The path and the query are as they were sent, with their escapes. */
NEVER_NULL const char *exchange_path(const struct web_exchange *exchange);
NEVER_NULL const char *exchange_query(const struct web_exchange *exchange);
NEVER_NULL const char *exchange_peer(const struct web_exchange *exchange);
const char *exchange_header(const struct web_exchange *exchange, const char *name);

/* The answer comes when `call` is done. If the connection ends first, the call is cancelled. */
void exchange_await(struct web_exchange *exchange, struct call *call);

void exchange_add_header(struct web_exchange *exchange, const char *name, const char *value);
void exchange_answer(struct web_exchange *exchange, enum status status, const char *type,
                     const char *body);
void exchange_answer_json(struct web_exchange *exchange, enum status status, json_object *document);

/* Answers {"error": the sentence}. */
void exchange_refuse(struct web_exchange *exchange, enum status status, const char *format, ...)
    PRINTF_LIKE(3, 4);
