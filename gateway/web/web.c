#include "gateway/web/web.h"

#include <event2/http.h>
#include <string.h>

#include "gateway/config/url.h"
#include "gateway/web/access.h"
#include "gateway/web/metrics.h"
#include "protocol/base/text.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

struct web {
    const struct jobs *jobs;
    struct access access;
    struct listener *listener;
    struct meter *meter;
};

static void serve_health(struct web *web, struct exchange *exchange)
{
    (void)web;
    exchange_answer(exchange, STATUS_OK, PLAIN_TEXT, "ok\n");
}

static void serve_readiness(struct web *web, struct exchange *exchange)
{
    const char *obstacle = metrics_obstacle(web->jobs);
    bool tells_why = obstacle && access_allows(&web->access, exchange, NEED_READING);
    char *text = xasprintf("%s%s%s\n", obstacle ? "not ready" : "ready", tells_why ? ": " : "",
                           tells_why ? obstacle : "");

    exchange_answer(exchange, obstacle ? STATUS_UNAVAILABLE : STATUS_OK, PLAIN_TEXT, text);
    free(text);
}

static void serve_metrics(struct web *web, struct exchange *exchange)
{
    char *text = metrics_text(web->jobs, web->meter);

    exchange_answer(exchange, STATUS_OK, METRICS_TYPE, text);
    free(text);
}

static const struct route {
    const char *path;
    enum need need;
    void (*serve)(struct web *web, struct exchange *exchange);
} routes[] = {
    {"/healthz", NEED_NOTHING, serve_health},
    {"/readyz", NEED_NOTHING, serve_readiness},
    {"/metrics", NEED_READING, serve_metrics},
};

static void handle(void *context, struct exchange *exchange)
{
    struct web *web = context;
    const struct route *route = routes;

    while (route < routes + COUNT_OF(routes) && !text_equal(route->path, exchange_path(exchange)))
        route++;
    if (route == routes + COUNT_OF(routes))
        exchange_refuse(exchange, STATUS_NOT_FOUND, "there is no such route");
    else if (!access_allows(&web->access, exchange, route->need))
        access_refuse(&web->access, exchange, route->need);
    else
        route->serve(web, exchange);
}

struct web *web_new(const struct http_config *http, const struct jobs *jobs, struct error *error)
{
    struct web *web = xcalloc(1, sizeof *web);

    web->listener = listener_new(jobs->loop, http->listen, handle, web, error);
    if (!web->listener) {
        error_write_prefix(error, "cannot listen at %s (http.listen)", http->listen);
        free(web);
        return NULL;
    }
    web->jobs = jobs;
    web->access.is_loopback = url_address_is_loopback(http->listen);
    access_set_token(&web->access, http->token);
    web->meter = meter_new(jobs);
    log_info("the dashboard is at http://%s/", http->listen);
    return web;
}

void web_free(struct web *web)
{
    if (!web)
        return;
    listener_free(web->listener);
    meter_free(web->meter);
    free(web);
}

void web_set_token(struct web *web, const char *token)
{
    if (web)
        access_set_token(&web->access, token);
}

void web_note_move(struct web *web, const struct job *job)
{
    if (web)
        meter_note_move(web->meter, job);
}
