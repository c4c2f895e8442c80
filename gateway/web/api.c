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
    struct question *questions; /* the first is being read, or is next */
    struct timer *turn;
};

struct question {
    struct call call;
    struct api *api;
    struct redis *redis;
    struct exchange *exchange;
    struct view view;
    char *id;
    struct call *reading;
    struct question *prev, *next;
};

static void refuse_without_redis(struct exchange *exchange)
{
    exchange_refuse(exchange, STATUS_UNAVAILABLE, "Redis is away");
}

static void question_free(struct call *call)
{
    struct question *question = CONTAINER_OF(call, struct question, call);

    call_cancel(&question->reading);
    DL_DELETE(question->api->questions, question);
    timer_ensure(question->api->turn, 0);
    free(question->id);
    free(question);
}

static void on_read(void *context, json_object *document)
{
    struct question *question = context;

    question->reading = NULL;
    if (document)
        exchange_answer_json(question->exchange, STATUS_OK, document);
    else
        refuse_without_redis(question->exchange);
    question_free(&question->call);
}

static void take_turn(void *context)
{
    struct api *api = context;
    struct question *question = api->questions;

    if (!question || question->reading)
        return;
    struct redis *redis = question->redis;
    if (redis_is_open(redis))
        question->reading = view_read(redis->link, redis->setup.config->redis.namespace,
                                      &question->view, on_read, question);
    else
        on_read(question, NULL);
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

    if (!read_number(query, "limit", &view->limit) || view->limit < 1 || view->limit > MAX_LIMIT)
        return error_set(error, "\"limit\" is not a number from 1 to %d", MAX_LIMIT);
    if (!read_number(query, "since", &view->since_ms))
        return error_set(error, "\"since\" is not a time in milliseconds since 1970");
    if (after && (view->kind != VIEW_EVENTS || !view_is_entry_id(after)))
        return error_set(error, "\"after\" is for events only, and takes the id of one");
    if (after)
        view->id = after;
    return true;
}

void api_show(struct api *api, struct redis *redis, struct exchange *exchange, enum view_kind kind,
              const char *subject)
{
    struct view view = {.kind = kind, .id = subject, .limit = DEFAULT_LIMIT};
    struct evkeyvalq query;
    struct error error;

    if (evhttp_parse_query_str(exchange_query(exchange), &query) != 0) {
        exchange_refuse(exchange, STATUS_BAD_REQUEST, "the query is not name=value&name=value");
    } else if (!read_parameters(&query, &view, &error)) {
        exchange_refuse(exchange, STATUS_BAD_REQUEST, "%s", error.text);
    } else {
        struct question *question = xcalloc(1, sizeof *question);

        *question = (struct question){.call.cancel = question_free,
                                      .api = api,
                                      .redis = redis,
                                      .exchange = exchange,
                                      .view = view,
                                      .id = xstrdup(view.id)};
        question->view.id = question->id;
        DL_APPEND(api->questions, question);
        exchange_await(exchange, &question->call);
        timer_ensure(api->turn, 0);
    }
    evhttp_clear_headers(&query);
}

static void on_ordered(void *context, enum command_end end, const char *message)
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

void api_order(struct api *api, struct redis *redis, struct exchange *exchange,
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
                       on_ordered, exchange));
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
