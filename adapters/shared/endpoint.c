#include "adapters/shared/endpoint.h"

#include <assert.h>

struct endpoint_request {
    struct call call;
    struct call *transfer;
    struct judge *judge;
    http_done_fn *done;
    void *context;
};

void endpoint_clear(struct endpoint *endpoint)
{
    free(endpoint->url);
    free(endpoint->credentials);
    *endpoint = (struct endpoint){0};
}

static void request_cancel(struct call *call)
{
    struct endpoint_request *request = (struct endpoint_request *)call;

    call_cancel(&request->transfer);
    free(request);
}

static int64_t pause_asked_ms(const struct judge *judge, const struct http_answer *answer)
{
    if (answer->status == 429 && !answer->retry_after_ms)
        return judge->poll_interval_ms;
    return answer->status / 100 == 2 ? 0 : answer->retry_after_ms;
}

static void on_transfer_ended(void *context, const struct http_answer *answer)
{
    struct endpoint_request request = *(struct endpoint_request *)context;

    free(context);
    if (request.judge)
        judge_keep_quiet(request.judge, pause_asked_ms(request.judge, answer));
    request.done(request.context, answer);
}

static void fill_in(const struct endpoint *endpoint, struct http_request *request)
{
    size_t last = COUNT_OF(request->headers) - 1;

    assert(!request->headers[last]);
    request->headers[last] = endpoint->credentials;
    request->route = endpoint->route;
    request->username = endpoint->username;
    request->password = endpoint->password;
    request->cookies = endpoint->cookies;
    if (!request->method)
        request->method =
            request->json || request->json_path || request->form || request->parts ? "POST" : "GET";
    if (!request->timeout_ms) {
        request->timeout_ms = endpoint->timeout_ms;
        request->stall_ms = endpoint->stall_ms;
    }
    if (!request->max_answer_bytes)
        request->max_answer_bytes = endpoint->max_answer_bytes;
}

struct call *endpoint_send(const struct endpoint *endpoint, const char *path,
                           struct http_request request, http_done_fn *done, void *context)
{
    struct endpoint_request *sent = xcalloc(1, sizeof *sent);
    char *url = path ? xasprintf("%s%s", endpoint->url, path) : xstrdup(request.url);

    request.url = url;
    fill_in(endpoint, &request);
    *sent = (struct endpoint_request){
        .call = {request_cancel}, .judge = endpoint->judge, .done = done, .context = context};
    sent->transfer = http_send(endpoint->loop, &request, on_transfer_ended, sent);
    free(url);
    return &sent->call;
}

enum outcome endpoint_refusal(const struct endpoint *endpoint, const struct http_answer *answer,
                              struct error *error)
{
    if (endpoint->hides_bodies && !answer->fault)
        error_set(error, "HTTP %ld", answer->status);
    else
        http_describe(answer, endpoint->secrets, error);
    for (const struct endpoint_remedy *remedy = endpoint->remedies; remedy && remedy->text;
         remedy++)
        if (http_answered(answer, remedy->status))
            error_set(error, "%s; %s", error->text, remedy->text);

    /* A proxy also says 503 when it has passed a request on, and has tired of waiting. */
    bool is_overloaded = answer->status == 503 && answer->retry_after_ms && !answer->was_once;
    return answer->status == 429 || is_overloaded ? OUTCOME_BUSY : OUTCOME_FAILED;
}
