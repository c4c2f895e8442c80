#include "adapters/domjudge/api.h"

#include <string.h>
#include <sys/param.h>

#include "protocol/base/text.h"

#define API_PATH "/api/v4"
#define DOCUMENT_BYTES (256 * KIB)
#define LIST_BYTES (256 * MIB)
#define PASSWORD_REST_MS (5 * MINUTE_MS)
#define LONGEST_REST_MS HOUR_MS
#define LAST_VERDICTS_MS (15 * MINUTE_MS)

static void call_free(struct call *base)
{
    struct domjudge_call *call = (struct domjudge_call *)base;

    call_cancel(&call->request);
    timer_free(call->start);
    list_reader_clear(&call->list);
    free(call->subject);
    if (call->clear)
        call->clear(call);
    free(call);
}

void *domjudge_call_new(size_t size, struct backend *backend, timer_fn *begin, outcome_fn *done,
                        void *context)
{
    struct domjudge *domjudge = (struct domjudge *)backend;
    struct domjudge_call *call = xcalloc(1, size);

    *call = (struct domjudge_call){.call = {call_free},
                                   .domjudge = domjudge,
                                   .done = done,
                                   .context = context,
                                   .start = timer_new(domjudge->setup->loop, begin, call)};
    timer_set(call->start, 0);
    return call;
}

void domjudge_end(struct domjudge_call *call, enum outcome outcome, const char *why)
{
    call->done(call->context, outcome, outcome == OUTCOME_DONE ? NULL : why);
    call_free(&call->call);
}

bool domjudge_end_on_failure(struct domjudge_call *call, const struct domjudge_reply *reply)
{
    if (reply->outcome != OUTCOME_DONE)
        domjudge_end(call, reply->outcome, reply->error.text);
    return reply->outcome != OUTCOME_DONE;
}

bool domjudge_says(const struct domjudge_reply *reply, long status, const char *words)
{
    const char *message = json_member_string(reply->document, "message");

    return reply->answer->status == status && message && strstr(message, words);
}

/* A proxy may quote the request. */
static bool shows_login(const struct domjudge *domjudge, const char *text)
{
    return strstr(text, domjudge->options->password) || strstr(text, "Basic ");
}

static void describe_refusal(const struct domjudge *domjudge, struct domjudge_reply *reply)
{
    const struct http_answer *answer = reply->answer;
    const char *message = json_member_string(reply->document, "message");

    if (answer->status == 401)
        error_set(&reply->error, "DOMjudge refuses the login; check `username` and `password`");
    else if (shows_login(domjudge, message ? message : buffer_text(&answer->body)))
        error_set(&reply->error, "HTTP %ld", answer->status);
    else if (message)
        error_set(&reply->error, "HTTP %ld: %.300s", answer->status, message);
    else
        http_describe(answer, &reply->error);
}

static enum outcome read_answer(const struct domjudge_call *call, struct domjudge_reply *reply)
{
    const struct http_answer *answer = reply->answer;

    if (!answer->fault && answer->status / 100 == 2 && !answer->is_html)
        return !call->list.take || list_reader_finish(&call->list, &reply->error) ? OUTCOME_DONE
                                                                                  : OUTCOME_FAILED;
    describe_refusal(call->domjudge, reply);
    return answer->status == 429 || (answer->status == 503 && answer->retry_after_ms)
               ? OUTCOME_BUSY
               : OUTCOME_FAILED;
}

static void keep_quiet(struct backend *backend, const struct http_answer *answer)
{
    int64_t rest_ms = answer->status == 401 ? PASSWORD_REST_MS : answer->retry_after_ms;

    if (answer->status == 429 && !rest_ms)
        rest_ms = backend->poll_interval_ms;
    if (rest_ms)
        backend->quiet_until =
            MAX(backend->quiet_until, clock_steady_ms() + MIN(rest_ms, LONGEST_REST_MS));
}

static void on_answer(void *context, const struct http_answer *answer)
{
    struct domjudge_call *call = context;
    struct domjudge_reply reply = {.answer = answer};

    call->request = NULL;
    if (!answer->fault && answer->body.length <= DOCUMENT_BYTES)
        reply.document = json_parse(buffer_text(&answer->body), answer->body.length, &reply.error);
    reply.outcome = read_answer(call, &reply);
    if (reply.outcome != OUTCOME_DONE) {
        keep_quiet(&call->domjudge->backend, answer);
        error_prefix(&reply.error, "%s", call->subject);
    }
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
static void add_api_address(struct buffer *url, const char *site)
{
    const char *api = strrchr(site, '/');

    if (text_equal(api, "/v4"))
        api = memrchr(site, '/', (size_t)(api - site));
    bool has_api = (text_equal(api, "/api") || text_equal(api, API_PATH)) && api[-1] != '/';
    buffer_add(url, site, has_api ? (size_t)(api - site) : strlen(site));
    buffer_add_text(url, API_PATH);
}

void domjudge_send(struct domjudge_call *call, struct domjudge_request request,
                   domjudge_reply_fn *on_reply)
{
    const struct domjudge_options *options = call->domjudge->options;
    struct http_request *http = &request.http;
    struct buffer url = {0};

    add_api_address(&url, options->url);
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
    call->request = http_send(call->domjudge->setup->loop, http, on_answer, call);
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
