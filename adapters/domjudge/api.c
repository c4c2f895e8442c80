#include "adapters/domjudge/api.h"

#include <string.h>

#include "protocol/base/http.h"
#include "protocol/base/text.h"

#define API_PATH "/api/v4"
#define LOGIN_HEADER_SIGN "Basic " /* the login follows it, in base64 */
#define DOCUMENT_BYTES (256 * KIB)
#define LIST_BYTES (256 * MIB)
#define PASSWORD_REST_MS (5 * MINUTE_MS)
#define LAST_VERDICTS_MS (15 * MINUTE_MS)

static void call_clear(void *context)
{
    struct domjudge_call *call = context;

    list_reader_clear(&call->list);
    free(call->subject);
    if (call->clear)
        call->clear(call);
}

void *domjudge_call_new(size_t size, struct judge *judge, timer_fn *begin, outcome_fn *done,
                        void *context)
{
    struct domjudge *domjudge = (struct domjudge *)judge;
    struct domjudge_call *call = judge_call_new(size, judge, domjudge->setup->loop, done, context);

    call->base.clear = call_clear;
    call->domjudge = domjudge;
    judge_call_begin(&call->base, begin);
    return call;
}

bool domjudge_end_on_failure(struct domjudge_call *call, const struct domjudge_reply *reply)
{
    if (reply->outcome != OUTCOME_DONE)
        judge_call_end(&call->base, reply->outcome, reply->error.text);
    return reply->outcome != OUTCOME_DONE;
}

bool domjudge_says(const struct domjudge_reply *reply, long status, const char *words)
{
    const char *message = json_member_string(reply->document, "message");

    return reply->answer->status == status && message && strstr(message, words);
}

static void describe_refusal(const struct domjudge *domjudge, struct domjudge_reply *reply)
{
    const struct http_answer *answer = reply->answer;
    const char *message = json_member_string(reply->document, "message");
    const char *password = domjudge->options->password;

    if (answer->status == 401)
        error_set(&reply->error, "DOMjudge refuses the login; check `username` and `password`");
    else if (!message)
        http_describe(answer, HTTP_SECRETS(password, LOGIN_HEADER_SIGN), &reply->error);
    else if (strstr(message, password) || strstr(message, LOGIN_HEADER_SIGN))
        error_set(&reply->error, "HTTP %ld", answer->status);
    else
        error_set(&reply->error, "HTTP %ld: %.300s", answer->status, message);
}

static enum outcome read_answer(struct domjudge_call *call, struct domjudge_reply *reply)
{
    const struct http_answer *answer = reply->answer;

    if (!answer->fault && answer->status / 100 == 2 && !answer->is_html)
        return !call->list.take || list_reader_finish(&call->list, &reply->error) ? OUTCOME_DONE
                                                                                  : OUTCOME_FAILED;
    describe_refusal(call->domjudge, reply);
    if (answer->status == 401)
        judge_keep_quiet(call->base.judge, PASSWORD_REST_MS);
    return endpoint_refusal(&(struct endpoint){0}, answer, &(struct error){0});
}

static void on_answer(void *context, const struct http_answer *answer)
{
    struct domjudge_call *call = context;
    struct domjudge_reply reply = {.answer = answer};

    if (!answer->fault && answer->body.length <= DOCUMENT_BYTES)
        reply.document = json_parse(buffer_text(&answer->body), answer->body.length, &reply.error);
    reply.outcome = read_answer(call, &reply);
    if (reply.outcome != OUTCOME_DONE)
        error_prefix(&reply.error, "%s", call->subject);
    call->on_reply(call, &reply);
    json_object_put(reply.document);
}

static void add_escaped(struct buffer *url, const char *text)
{
    char *escaped = http_escape(text);

    buffer_add_text(url, escaped);
    free(escaped);
}

/* The configured address may end in /api or /api/v4. */
size_t domjudge_site_length(const char *url)
{
    const char *api = strrchr(url, '/');

    if (text_equal(api, "/v4"))
        api = memrchr(url, '/', (size_t)(api - url));
    bool has_api = (text_equal(api, "/api") || text_equal(api, API_PATH)) && api[-1] != '/';
    return has_api ? (size_t)(api - url) : strlen(url);
}

void domjudge_send(struct domjudge_call *call, struct domjudge_request request,
                   domjudge_reply_fn *on_reply)
{
    const struct domjudge_options *options = call->domjudge->options;
    struct http_request *http = &request.http;
    struct buffer url = {0};

    buffer_add(&url, options->url, domjudge_site_length(options->url));
    buffer_add_text(&url, API_PATH);
    size_t api_length = url.length;
    if (!request.is_global) {
        buffer_add_text(&url, "/contests/");
        add_escaped(&url, options->contest);
    }
    buffer_add_text(&url, request.path);
    add_escaped(&url, request.id ? request.id : "");
    buffer_add_text(&url, request.suffix ? request.suffix : "");

    http->method = http->method ? http->method : "GET";
    http->url = buffer_text(&url);
    http->route = (struct http_route){options->ca_file, options->proxy};
    http->username = options->username;
    http->password = options->password;
    http->timeout_ms = TURN_SUBMIT_MS;
    http->sink = request.take ? list_reader_add : NULL;
    http->sink_context = &call->list;
    if (!http->max_answer_bytes)
        http->max_answer_bytes = request.take ? LIST_BYTES : DOCUMENT_BYTES;

    list_reader_clear(&call->list);
    call->list = (struct list_reader){.take = request.take, .context = call};
    free(call->subject);
    call->subject = xasprintf("%s %s", http->method, http->url + api_length);
    call->on_reply = on_reply;
    judge_call_send(&call->base,
                    &(struct endpoint){.judge = call->base.judge,
                                       .loop = call->base.loop,
                                       .route = http->route,
                                       .username = http->username,
                                       .password = http->password},
                    NULL, *http, on_answer);
    buffer_clear(&url);
}

enum outcome domjudge_check_contest(const struct domjudge *domjudge,
                                    const struct domjudge_reply *reply, struct error *error)
{
    const char *contest = domjudge->options->contest;
    struct domjudge_state state;

    if (reply->outcome != OUTCOME_DONE) {
        error_set(error, "%s%s", reply->error.text,
                  reply->answer->status == 404
                      ? "; `contest` must be the id of an active contest that the team is in"
                      : "");
        return reply->outcome;
    }
    if (!domjudge_read_state(reply->document, &state, error))
        return OUTCOME_FAILED;
    if (!state.has_started) {
        error_set(error, "the contest %s has not started", contest);
        return OUTCOME_FAILED;
    }
    if (!state.ended_at)
        return OUTCOME_DONE;
    error_set(error, "the contest %s has ended; move its end time far into the future", contest);
    return reply->answer->date_ms - state.ended_at < LAST_VERDICTS_MS ? OUTCOME_BUSY
                                                                      : OUTCOME_FAILED;
}
