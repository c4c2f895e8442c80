#include "tests/fuzz/support/fake_judge.h"

#include <stdio.h>
#include <sys/param.h>

#include "protocol/base/child.h"
#include "protocol/base/clock.h"
#include "protocol/base/http.h"
#include "tests/fuzz/support/placeholders.h"
#include "tests/support/fake_loop.h"

FAKE(child_run);
FAKE(http_send);

struct fake_exchange {
    long status; /* 0 for no answer */
    char location[256];
    struct buffer body;
    struct http_request request; /* of which the pointers to text are stale */
    http_done_fn *http_done;
    child_done_fn *child_done;
    void *context;
};

static struct input unused[64];

void fake_judge_start(struct input script)
{
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        unused[i] = input_take_part(&script);
}

static bool take_answer(struct input *part, const char *address, const char *request,
                        struct fake_exchange *exchange)
{
    struct input body = *part, line = input_take_line(&body);
    char *head = xstrndup(line.bytes, line.length), *rest, pattern[64];
    long status = strtol(head, &rest, 10);

    *exchange->location = '\0';
    bool fits = status >= 0 && status <= 999 &&
                sscanf(rest, "%63s %255[!-~]", pattern, exchange->location) > 0 &&
                strstr(address, pattern);
    free(head);
    if (fits) {
        exchange->status = status;
        placeholders_fill(body, request ? request : "", &exchange->body);
        part->length = 0;
    }
    return fits;
}

static struct fake_exchange *exchange_new(const char *address, const char *request, void *context)
{
    struct fake_exchange *exchange = xcalloc(1, sizeof *exchange);

    exchange->context = context;
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        if (unused[i].length > 0 && take_answer(&unused[i], address, request, exchange))
            break;
    return exchange;
}

static void exchange_free(void *context)
{
    buffer_clear(&((struct fake_exchange *)context)->body);
    free(context);
}

static bool pour(const struct fake_exchange *exchange, struct error *error)
{
    struct input body = {buffer_text(&exchange->body), exchange->body.length};
    size_t step = 1 + input_hash(body) % 512;

    for (size_t at = 0; at < body.length; at += step)
        if (!exchange->request.sink(exchange->request.sink_context, body.bytes + at,
                                    MIN(step, body.length - at), error))
            return false;
    return true;
}

static void answer_request(void *context)
{
    const struct fake_exchange *exchange = context;
    bool is_html = *buffer_text(&exchange->body) == '<';
    struct http_answer answer = {
        .status = exchange->status,
        .is_html = is_html,
        .location = exchange->status / 100 == 3 && *exchange->location ? exchange->location : NULL,
        .date_ms = exchange->status ? clock_wall_ms() : 0,
        .error = {.text = "the connection broke"}};

    if (!exchange->status)
        answer.fault = HTTP_FAULT_TRANSPORT;
    else if ((int64_t)exchange->body.length > exchange->request.max_answer_bytes)
        answer.fault = HTTP_FAULT_TOO_LARGE;
    else if (!exchange->request.sink || exchange->status / 100 != 2)
        answer.body = exchange->body;
    else if (!pour(exchange, &answer.error))
        answer.fault = HTTP_FAULT_LOCAL;
    if (exchange->request.wants_json && !answer.fault)
        answer.document =
            json_parse(buffer_text(&answer.body), answer.body.length, &answer.json_error);
    exchange->http_done(exchange->context, &answer);
    json_object_put(answer.document);
}

/* Nothing that a judge has said may send a request elsewhere, or break out of its line. */
static void check_request(const struct http_request *request)
{
    assert(strncasecmp(request->url, FAKE_JUDGE_URL "/", strlen(FAKE_JUDGE_URL "/")) == 0);
    for (const char *at = request->url; *at; at++)
        assert(*at > ' ' && *at <= '~');
    for (size_t i = 0; i < COUNT_OF(request->headers); i++)
        assert(!request->headers[i] || !strpbrk(request->headers[i], "\r\n"));
    assert(request->max_answer_bytes > 0 && request->timeout_ms > 0);
}

struct call *fake_http_send(struct loop *loop, const struct http_request *request,
                            http_done_fn *done, void *context)
{
    char *address = xasprintf("%s:%s", request->method, request->url);
    struct fake_exchange *exchange = exchange_new(address, request->json, context);

    (void)loop;
    check_request(request);
    free(address);
    exchange->request = *request;
    exchange->http_done = done;
    return fake_loop_defer(0, answer_request, exchange_free, exchange);
}

static void answer_as_child(void *context)
{
    const struct fake_exchange *exchange = context;
    struct child_result result = {.finished = true, .exit_code = (int)exchange->status};

    buffer_add(&result.output, buffer_text(&exchange->body), exchange->body.length);
    if (result.exit_code)
        result.complaints = exchange->body;
    exchange->child_done(exchange->context, &result);
    buffer_clear(&result.output);
}

struct call *fake_child_run(struct loop *loop, const struct child_command *command,
                            const char *input, size_t max_output, child_done_fn *done,
                            void *context)
{
    struct fake_exchange *exchange = exchange_new("command", input, context);

    (void)loop;
    (void)command;
    (void)max_output;
    exchange->child_done = done;
    return fake_loop_defer(0, answer_as_child, exchange_free, exchange);
}
