#include "gateway/web/api.h"

#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <utlist.h>

#include "protocol/base/text.h"
#include "protocol/base/timer.h"

#define DEFAULT_LIMIT 100
#define MAX_LIMIT 1000
#define DIGITS "0123456789"
#define MAX_DIGITS 18 /* any such number fits */

struct api {
    struct loop *loop;
    struct api_call *questions; /* the first is being read, or is next */
    struct timer *turn;
};

struct api_call {
    struct call call;
    struct api *api;
    struct redis *redis;
    struct web_exchange *exchange;
    struct view view;
    struct call *reading;
    struct api_call *prev, *next;
};

static void refuse_without_redis(struct web_exchange *exchange)
{
    exchange_refuse(exchange, STATUS_UNAVAILABLE, "Redis is away");
}

static void api_call_free(struct call *call)
{
    struct api_call *api_call = CONTAINER_OF(call, struct api_call, call);

    call_cancel(&api_call->reading);
    DL_DELETE(api_call->api->questions, api_call);
    timer_ensure(api_call->api->turn, 0);
    view_clear(&api_call->view);
    free(api_call);
}

static void on_view_read(void *context, json_object *document)
{
    struct api_call *api_call = context;

    api_call->reading = NULL;
    if (document)
        exchange_answer_json(api_call->exchange, STATUS_OK, document);
    else
        refuse_without_redis(api_call->exchange);
    api_call_free(&api_call->call);
}

static void take_turn(void *context)
{
    struct api *api = context;
    struct api_call *api_call = api->questions;

    if (!api_call || api_call->reading)
        return;
    struct redis *redis = api_call->redis;
    if (redis_is_open(redis))
        api_call->reading = view_read(redis->link, redis->setup.config->redis.namespace,
                                      &api_call->view, on_view_read, api_call);
    else
        on_view_read(api_call, NULL);
}

static bool read_number(const struct evkeyvalq *query, const char *name, int64_t *number)
{
    const char *text = evhttp_find_header(query, name);

    if (text && !text_is_made_of(text, DIGITS, MAX_DIGITS))
        return false;
    if (text)
        *number = strtoll(text, NULL, 10);
    return true;
}

static bool read_parameters(const struct evkeyvalq *query, struct view *view, struct error *error)
{
    const char *after = evhttp_find_header(query, "after");
    bool has_events = view->kind == VIEW_EVENTS || view->kind == VIEW_JOURNAL;
    int64_t failed = 0;

    if (!read_number(query, "limit", &view->limit) || view->limit < 1 || view->limit > MAX_LIMIT)
        return error_set(error, "\"limit\" is not a number from 1 to %d", MAX_LIMIT);
    if (!read_number(query, "since", &view->since_ms))
        return error_set(error, "\"since\" is not a time in milliseconds since 1970");
    if (!read_number(query, "until", &view->until_ms))
        return error_set(error, "\"until\" is not a time in milliseconds since 1970");
    if (!read_number(query, "failed", &failed) || failed > 1)
        return error_set(error, "\"failed\" is neither 0 nor 1");
    view->filter = (struct history_filter){evhttp_find_header(query, "backend"),
                                           evhttp_find_header(query, "verdict"),
                                           evhttp_find_header(query, "language"), failed};
    if (after && (!has_events || !view_is_entry_id(after)))
        return error_set(error, "\"after\" is for events only, and takes the id of one");
    if (after)
        view->id = after;
    return true;
}

void api_show(struct api *api, struct redis *redis, struct web_exchange *exchange,
              enum view_kind kind, const char *subject)
{
    struct view view = {.kind = kind, .id = subject, .limit = DEFAULT_LIMIT};
    struct evkeyvalq query;
    struct error error;

    if (evhttp_parse_query_str(exchange_query(exchange), &query) != 0) {
        exchange_refuse(exchange, STATUS_BAD_REQUEST, "the query is not name=value&name=value");
    } else if (!read_parameters(&query, &view, &error)) {
        exchange_refuse(exchange, STATUS_BAD_REQUEST, "%s", error.text);
    } else {
        struct api_call *api_call = xcalloc(1, sizeof *api_call);

        *api_call = (struct api_call){.call.cancel = api_call_free,
                                      .api = api,
                                      .redis = redis,
                                      .exchange = exchange,
                                      .view = view_copy(&view)};
        DL_APPEND(api->questions, api_call);
        exchange_await(exchange, &api_call->call);
        timer_ensure(api->turn, 0);
    }
    evhttp_clear_headers(&query);
}

static void on_command_answered(void *context, enum command_end end, const char *message)
{
    static const enum status statuses[] = {[COMMAND_OBEYED] = STATUS_OK,
                                           [COMMAND_REFUSED] = STATUS_CONFLICT,
                                           [COMMAND_NO_GATEWAY] = STATUS_UNAVAILABLE,
                                           [COMMAND_UNANSWERED] = STATUS_UNANSWERED};
    json_object *document = json_new_object();

    json_set_string(document, end == COMMAND_OBEYED ? "message" : "error", message);
    exchange_answer_json(context, statuses[end], document);
    json_object_put(document);
}

void api_command(struct api *api, struct redis *redis, struct web_exchange *exchange,
                 enum command_action action, const char *subject)
{
    if (!redis_is_open(redis)) {
        refuse_without_redis(exchange);
        return;
    }
    char *by = xasprintf("web@%s", exchange_peer(exchange));
    exchange_await(exchange,
                   operator_command_send(
                       api->loop, redis->link, redis->setup.config->redis.namespace,
                       &(struct operator_command){.action = action, .target = subject, .by = by},
                       on_command_answered, exchange));
    free(by);
}

struct api *api_new(struct loop *loop)
{
    struct api *api = xcalloc(1, sizeof *api);

    api->loop = loop;
    api->turn = timer_new(loop, take_turn, api);
    return api;
}

void api_free(struct api *api)
{
    timer_free(api->turn);
    free(api);
}
