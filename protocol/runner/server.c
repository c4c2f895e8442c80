#include "protocol/runner/server.h"

#include "protocol/base/clock.h"
#include "protocol/base/http.h"
#include "protocol/base/text.h"

#define CALL_TIMEOUT_MS (15 * SECOND_MS)
#define TRANSFER_TIMEOUT_MS HOUR_MS
#define MAX_ID_LENGTH 128

/* A claim has three documents of 256 kB, perhaps all escapes. */
#define MAX_ANSWER_BYTES (8 * MIB)

struct server_exchange {
    struct call call;
    struct call *http;
    char *token; /* may be NULL */
    const char *promised;
    bool promises_list;
    bool may_be_empty;
    bool may_be_missing;
    bool streamed;
    reply_fn *done;
    void *context;
};

bool code_means_lease_lost(const char *code)
{
    return text_equal(code, "runner.lease.stale") || text_equal(code, "runner.lease.foreign") ||
           text_equal(code, "job.state") || text_equal(code, "not_found");
}

bool server_id_is_plain(const char *id)
{
    return id && text_is_made_of(id, TEXT_ALPHANUMERIC "-_", MAX_ID_LENGTH);
}

static bool is_promised_answer(const struct server_exchange *exchange, const struct reply *reply)
{
    if (reply->status == 204)
        return exchange->may_be_empty;
    if (exchange->promises_list)
        return json_object_is_type(reply->body, json_type_array);
    return exchange->streamed || (exchange->promised && json_has(reply->body, exchange->promised));
}

static enum reply_kind classify(const struct server_exchange *exchange, const struct reply *reply)
{
    if (reply->status / 100 == 2)
        return is_promised_answer(exchange, reply) ? REPLY_OK : REPLY_UNAVAILABLE;
    if (exchange->may_be_missing && reply->status == 404 && !reply->is_html)
        return REPLY_MISSING;
    if (!reply->code || reply->status / 100 != 4 || reply->status == 408 || reply->status == 429)
        return REPLY_UNAVAILABLE;
    return code_means_lease_lost(reply->code) ? REPLY_LEASE_LOST : REPLY_REFUSED;
}

static void explain(const struct server_exchange *exchange, struct reply *reply,
                    const struct http_answer *answer)
{
    const char *detail = json_member_string(reply->body, "detail");

    if (reply->is_too_large)
        error_set(&reply->why, "it is too large: longer than the limit of %d MiB",
                  (int)(SERVER_FILE_BYTES / MIB));
    else if (reply->code)
        error_set(&reply->why, "%ld %s%s%s", reply->status, reply->code, detail ? ": " : "",
                  detail ? detail : "");
    else if (!answer->fault && !answer->is_html && reply->status / 100 == 2)
        /* Not quoted, since what is left of it may hold a token. */
        error_set(&reply->why, "HTTP %ld with an answer that is not the Server's", reply->status);
    else /* a request's body has its secrets under these names */
        http_describe(answer, HTTP_SECRETS(exchange->token, "leaseToken", "password"), &reply->why);
}

static void exchange_free(struct call *call)
{
    struct server_exchange *exchange = (struct server_exchange *)call;

    call_cancel(&exchange->http);
    free(exchange->token);
    free(exchange);
}

static void on_server_answered(void *context, const struct http_answer *answer)
{
    struct server_exchange *exchange = context;
    struct reply reply = {.kind = REPLY_UNAVAILABLE,
                          .status = answer->status,
                          .is_local = answer->fault == HTTP_FAULT_LOCAL,
                          .is_html = answer->is_html,
                          .retry_after_ms = answer->retry_after_ms,
                          .server_time_ms = answer->date_ms};

    exchange->http = NULL;
    if (!answer->fault) {
        reply.body = answer->document;
        reply.code = reply.status >= 400 ? json_member_string(reply.body, "code") : NULL;
        reply.kind = classify(exchange, &reply);
    } else if (answer->fault == HTTP_FAULT_TOO_LARGE && exchange->streamed && reply.status == 200) {
        reply.is_too_large = true;
        reply.kind = answer->announced_bytes ? REPLY_REFUSED : REPLY_DAMAGED;
    }
    if (reply.kind != REPLY_OK)
        explain(exchange, &reply, answer);
    exchange->done(exchange->context, &reply);
    exchange_free(&exchange->call);
}

struct call *server_send(const struct server *server, const char *token,
                         const struct server_request *request, reply_fn *done, void *context)
{
    struct server_exchange *exchange = xcalloc(1, sizeof *exchange);
    char *url = xasprintf("%s%s", server->url, request->path);
    char *authorization = token ? xasprintf("Authorization: Bearer %s", token) : NULL;
    bool is_transfer = request->sink || request->parts;
    struct http_request http = {
        .method = request->body || request->parts ? "POST" : "GET",
        .url = url,
        .route = server->route,
        .headers = {authorization},
        .once = request->once,
        .wants_json = true,
        .json = request->body ? json_print(request->body) : NULL,
        .parts = request->parts,
        .part_count = request->part_count,
        .sink = request->sink,
        .sink_context = request->sink_context,
        .max_answer_bytes = request->sink ? SERVER_FILE_BYTES : MAX_ANSWER_BYTES,
        .timeout_ms = is_transfer ? TRANSFER_TIMEOUT_MS : CALL_TIMEOUT_MS + request->wait_ms,
        .stall_ms = is_transfer ? SERVER_STALL_MS : 0,
        .min_rate = request->sink ? SERVER_MIN_DOWNLOAD_RATE : 0,
    };

    *exchange = (struct server_exchange){
        .call = {exchange_free},
        .http = http_send(server->loop, &http, on_server_answered, exchange),
        .token = xstrdup(token),
        .promised = request->promised,
        .promises_list = request->promises_list,
        .may_be_empty = request->may_be_empty,
        .may_be_missing = request->may_be_missing,
        .streamed = request->sink != NULL,
        .done = done,
        .context = context};
    free(authorization);
    free(url);
    return &exchange->call;
}
