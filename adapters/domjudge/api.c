#include "adapters/domjudge/api.h"

#include <string.h>
#include <sys/param.h>

#include "protocol/base/http.h"
#include "protocol/base/text.h"

/* Leaves in `*used` how many of the bytes belong to the item. */
static bool read_item(struct list_reader *reader, const char *bytes, size_t length, size_t *used,
                      struct error *error)
{
    if (!reader->tokener)
        reader->tokener = allocated(json_tokener_new());
    size_t room = LIST_ITEM_BYTES - reader->item_bytes;
    if (room == 0)
        return error_set(error, "an item of the list is over %d KiB", (int)(LIST_ITEM_BYTES / KIB));

    json_object *item = json_feed(reader->tokener, JSON_TOKENER_ALLOW_TRAILING_CHARS, bytes,
                                  MIN(length, room), used);
    enum json_tokener_error fault = json_tokener_get_error(reader->tokener);
    reader->item_bytes += *used;
    if (!item)
        return fault == json_tokener_continue ||
               error_set(error, "the list is not JSON: %s", json_tokener_error_desc(fault));

    bool is_taken = reader->take(reader->context, item, error);
    json_object_put(item);
    json_tokener_reset(reader->tokener);
    reader->item_bytes = 0;
    reader->place = LIST_AFTER_ITEM;
    return is_taken;
}

static bool read_punctuation(struct list_reader *reader, char mark, struct error *error)
{
    static const struct {
        enum list_place from;
        char mark;
        enum list_place to;
    } moves[] = {{LIST_BEFORE, '[', LIST_OPENED},     {LIST_OPENED, ']', LIST_CLOSED},
                 {LIST_OPENED, '{', LIST_IN_ITEM},    {LIST_AFTER_ITEM, ',', LIST_AFTER_COMMA},
                 {LIST_AFTER_ITEM, ']', LIST_CLOSED}, {LIST_AFTER_COMMA, '{', LIST_IN_ITEM}};

    if (mark && strchr(" \t\r\n", mark))
        return true;
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        if (moves[i].from == reader->place && moves[i].mark == mark) {
            reader->place = moves[i].to;
            return true;
        }
    return error_set(error, "the answer is not a JSON list of objects");
}

bool list_reader_add(void *list_reader, const char *bytes, size_t length, struct error *error)
{
    struct list_reader *reader = list_reader;

    for (size_t at = 0; at < length;) {
        size_t used = 1;

        if (reader->place != LIST_IN_ITEM && !read_punctuation(reader, bytes[at], error))
            return false;
        if (reader->place == LIST_IN_ITEM &&
            !read_item(reader, bytes + at, length - at, &used, error))
            return false;
        at += used;
    }
    return true;
}

bool list_reader_finish(const struct list_reader *reader, struct error *error)
{
    return reader->place == LIST_CLOSED || error_set(error, "the list is cut short");
}

void list_reader_clear(struct list_reader *reader)
{
    if (reader->tokener)
        json_tokener_free(reader->tokener);
    *reader = (struct list_reader){0};
}

#define API_PATH "/api/v4"
#define LOGIN_HEADER_SIGN "Basic " /* the login follows it, in base64 */
#define DOCUMENT_BYTES (256 * KIB)
#define LIST_BYTES (256 * MIB)
#define PAGE_BYTES (32 * MIB)
#define PAGE_MS MINUTE_MS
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

static enum outcome read_answer(struct domjudge_call *call, struct domjudge_reply *reply)
{
    const struct http_answer *answer = reply->answer;
    const char *message = json_member_string(reply->document, "message");

    if (!answer->fault && answer->status / 100 == 2 && !answer->is_html)
        return !call->list.take || list_reader_finish(&call->list, &reply->error) ? OUTCOME_DONE
                                                                                  : OUTCOME_FAILED;

    enum outcome outcome = endpoint_refusal(&call->domjudge->endpoint, answer, &reply->error);
    if (answer->status == 401) {
        error_set(&reply->error, "DOMjudge refuses the login; check `username` and `password`");
        judge_keep_quiet(call->base.judge, PASSWORD_REST_MS);
    } else if (message && (strstr(message, call->domjudge->options->password) ||
                           strstr(message, LOGIN_HEADER_SIGN))) {
        error_set(&reply->error, "HTTP %ld", answer->status); /* JSON may have escaped the secret */
    } else if (message) {
        error_set(&reply->error, "HTTP %ld: %.300s", answer->status, message);
    }
    return outcome;
}

static void on_api_answered(void *context, const struct http_answer *answer)
{
    struct domjudge_call *call = context;
    struct domjudge_reply reply = {.answer = answer, .document = answer->document};

    reply.outcome = read_answer(call, &reply);
    if (reply.outcome != OUTCOME_DONE)
        error_prefix(&reply.error, "%s", call->subject);
    call->on_reply(call, &reply);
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

void domjudge_open_endpoint(struct domjudge *domjudge)
{
    const struct domjudge_options *options = domjudge->options;

    domjudge->endpoint = (struct endpoint){
        .judge = &domjudge->judge,
        .loop = domjudge->setup->loop,
        .url = xasprintf("%.*s" API_PATH, (int)domjudge_site_length(options->url), options->url),
        .route = {options->ca_file, options->proxy},
        .username = options->username,
        .password = options->password,
        .timeout_ms = TURN_SUBMIT_MS,
        .max_answer_bytes = DOCUMENT_BYTES,
        .secrets = HTTP_SECRETS(options->password, LOGIN_HEADER_SIGN)};
    domjudge->pages =
        (struct endpoint){.judge = &domjudge->judge,
                          .loop = domjudge->setup->loop,
                          .url = xstrndup(options->url, domjudge_site_length(options->url)),
                          .route = {options->ca_file, options->proxy},
                          .cookies = http_cookies_new(),
                          .timeout_ms = PAGE_MS,
                          .max_answer_bytes = PAGE_BYTES,
                          .hides_bodies = true};
}

void domjudge_send(struct domjudge_call *call, struct domjudge_request request,
                   domjudge_reply_fn *on_reply)
{
    struct http_request http = request.http;
    struct buffer path = {0};

    if (!request.is_global) {
        buffer_add_text(&path, "/contests/");
        add_escaped(&path, call->domjudge->options->contest);
    }
    buffer_add_text(&path, request.path);
    add_escaped(&path, request.id ? request.id : "");
    buffer_add_text(&path, request.suffix ? request.suffix : "");

    http.wants_json = true;
    if (request.take) {
        http.sink = list_reader_add;
        http.sink_context = &call->list;
        http.max_answer_bytes = LIST_BYTES;
    }
    list_reader_clear(&call->list);
    call->list = (struct list_reader){.take = request.take, .context = call};
    free(call->subject);
    call->subject = xasprintf("%s %s", http.method ? http.method : "GET", buffer_text(&path));
    call->on_reply = on_reply;
    judge_call_send(&call->base, &call->domjudge->endpoint, buffer_text(&path), http,
                    on_api_answered);
    buffer_clear(&path);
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
