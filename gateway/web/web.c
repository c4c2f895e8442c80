#include "gateway/web/web.h"

#include <string.h>

#include "gateway/monitor/findings.h"
#include "gateway/web/access.h"
#include "gateway/web/api.h"
#include "gateway/web/metrics.h"
#include "protocol/base/text.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"
#define ENCODED_ELLIPSIS "%E2%80%A6"
#define SUBJECT_ALPHABET TEXT_ALPHANUMERIC "-_." /* of an id, and of a backend's name */

extern const char page_index_html[], page_style_css[], page_icon_svg[], page_main_js[],
    page_address_js[], page_dom_js[], page_format_js[], page_gateway_js[], page_plots_js[],
    page_story_js[], page_summary_js[], page_tables_js[];

struct web {
    const struct jobs *jobs;
    const struct monitor *monitor;
    struct access access;
    struct web_listener *listener;
    struct api *api;
    struct stats *stats;
};

struct routed_request {
    struct web_exchange *exchange;
    const struct route *route;
    char *subject; /* what stood for the route's star; NULL if it has none */
};

struct route {
    const char *path;
    enum need need; /* a command goes with POST, and the rest with GET */
    void (*serve)(struct web *web, const struct routed_request *request);

    /* For `serve`. */
    const char *type;
    const char *file;
    enum view_kind view;
    enum command_action action;
};

static void serve_fixed(struct web *web, const struct routed_request *request)
{
    (void)web;
    exchange_answer(request->exchange, STATUS_OK, request->route->type, request->route->file);
}

static void serve_readiness(struct web *web, const struct routed_request *request)
{
    const char *why_not = metrics_why_not_ready(web->jobs);
    struct buffer text = {0};

    buffer_add_text(&text, why_not ? "not ready" : "ready");
    if (why_not && access_allows(&web->access, request->exchange, NEED_MONITORING))
        buffer_printf(&text, ": %s", why_not);
    buffer_add_text(&text, "\n");
    exchange_answer(request->exchange, why_not ? STATUS_UNAVAILABLE : STATUS_OK, PLAIN_TEXT,
                    buffer_text(&text));
    buffer_clear(&text);
}

static void serve_metrics(struct web *web, const struct routed_request *request)
{
    char *text = metrics_text(web->monitor, web->stats);

    exchange_answer(request->exchange, STATUS_OK, METRICS_TYPE, text);
    free(text);
}

static void serve_gateway(struct web *web, const struct routed_request *request)
{
    const struct jobs *jobs = web->jobs;
    bool may_control = access_allows(&web->access, request->exchange, NEED_CONTROL);
    json_object *document = json_new_object();

    json_set_string(document, "id", jobs->redis->setup.instance_id);
    json_set_string(document, "name", jobs->config->runner.name);
    json_set_string(document, "version", AJ_VERSION);
    json_set_string(document, "server", jobs->config->server.url);
    json_set_string(document, "session", session_state_name(session_state(jobs->session)));
    json_set_bool(document, "redis", redis_is_open(jobs->redis));
    json_set_bool(document, "hasToken", web->access.is_configured);
    json_set_bool(document, "maySteer", may_control);
    json_set(document, "findings", findings_work_out(web->monitor));
    json_set_int(document, "now", clock_wall_ms());
    exchange_answer_json(request->exchange, STATUS_OK, document);
    json_object_put(document);
}

static void serve_view(struct web *web, const struct routed_request *request)
{
    api_show(web->api, web->jobs->redis, request->exchange, request->route->view, request->subject);
}

static void serve_command(struct web *web, const struct routed_request *request)
{
    api_command(web->api, web->jobs->redis, request->exchange, request->route->action,
                request->subject);
}

static const struct route routes[] = {
    {"/", NEED_NOTHING, serve_fixed, .type = "text/html; charset=utf-8", .file = page_index_html},
    {"/style.css", NEED_NOTHING, serve_fixed, .type = "text/css", .file = page_style_css},
    {"/icon.svg", NEED_NOTHING, serve_fixed, .type = "image/svg+xml", .file = page_icon_svg},
    {"/main.js", NEED_NOTHING, serve_fixed, .type = SCRIPT, .file = page_main_js},
    {"/address.js", NEED_NOTHING, serve_fixed, .type = SCRIPT, .file = page_address_js},
    {"/dom.js", NEED_NOTHING, serve_fixed, .type = SCRIPT, .file = page_dom_js},
    {"/format.js", NEED_NOTHING, serve_fixed, .type = SCRIPT, .file = page_format_js},
    {"/gateway.js", NEED_NOTHING, serve_fixed, .type = SCRIPT, .file = page_gateway_js},
    {"/plots.js", NEED_NOTHING, serve_fixed, .type = SCRIPT, .file = page_plots_js},
    {"/story.js", NEED_NOTHING, serve_fixed, .type = SCRIPT, .file = page_story_js},
    {"/summary.js", NEED_NOTHING, serve_fixed, .type = SCRIPT, .file = page_summary_js},
    {"/tables.js", NEED_NOTHING, serve_fixed, .type = SCRIPT, .file = page_tables_js},

    {"/healthz", NEED_PROBING, serve_fixed, .type = PLAIN_TEXT, .file = "ok\n"},
    {"/readyz", NEED_PROBING, .serve = serve_readiness},
    {"/metrics", NEED_MONITORING, .serve = serve_metrics},
    {"/api/gateway", NEED_READING, .serve = serve_gateway},

    {"/api/status", NEED_READING, serve_view, .view = VIEW_OVERVIEW},
    {"/api/timeline", NEED_READING, serve_view, .view = VIEW_FIGURES},
    {"/api/jobs", NEED_READING, serve_view, .view = VIEW_JOBS},
    {"/api/jobs/*", NEED_READING, serve_view, .view = VIEW_HISTORIES},
    {"/api/failures", NEED_READING, serve_view, .view = VIEW_FAILURES},
    {"/api/differences", NEED_READING, serve_view, .view = VIEW_DIFFERENCES},
    {"/api/events", NEED_READING, serve_view, .view = VIEW_EVENTS},
    {"/api/journal", NEED_READING, serve_view, .view = VIEW_JOURNAL},
    {"/api/history", NEED_READING, serve_view, .view = VIEW_RESULTS},
    {"/api/failed", NEED_READING, serve_view, .view = VIEW_FAILED},

    {"/api/pause", NEED_CONTROL, serve_command, .action = COMMAND_PAUSE},
    {"/api/resume", NEED_CONTROL, serve_command, .action = COMMAND_RESUME},
    {"/api/backends/*/drain", NEED_CONTROL, serve_command, .action = COMMAND_DRAIN},
    {"/api/backends/*/enable", NEED_CONTROL, serve_command, .action = COMMAND_ENABLE},
    {"/api/jobs/*/retry", NEED_CONTROL, serve_command, .action = COMMAND_RETRY},
    {"/api/failed/*/dismiss", NEED_CONTROL, serve_command, .action = COMMAND_DISMISS},
};

static const char *const headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"X-Frame-Options", "DENY"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

static bool matches(const char *pattern, const char *path, char **subject)
{
    size_t before = strcspn(pattern, "*");

    if (!pattern[before])
        return text_equal(pattern, path);
    if (strncmp(pattern, path, before) != 0)
        return false;

    /* The page prints the end of an id after an ellipsis, and people search for it as printed. */
    bool is_end = strncasecmp(path + before, ENCODED_ELLIPSIS, strlen(ENCODED_ELLIPSIS)) == 0;
    const char *name = path + before + (is_end ? strlen(ENCODED_ELLIPSIS) : 0);
    size_t length = strspn(name, SUBJECT_ALPHABET);

    if (length == 0 || !text_equal(pattern + before + 1, name + length))
        return false;
    *subject = xasprintf("%s%.*s", is_end ? "..." : "", (int)length, name);
    return true;
}

static void dispatch(struct web *web, const struct routed_request *request)
{
    struct web_exchange *exchange = request->exchange;
    enum need need = request->route->need;

    if (exchange_is_post(exchange) != (need == NEED_CONTROL)) {
        const char *allowed = need == NEED_CONTROL ? "POST" : "GET, HEAD";

        exchange_add_header(exchange, "Allow", allowed);
        exchange_refuse(exchange, STATUS_WRONG_METHOD, "this route takes only %s", allowed);
    } else if (!access_allows(&web->access, exchange, need)) {
        access_refuse(&web->access, exchange, need);
    } else {
        request->route->serve(web, request);
    }
}

static void handle(void *context, struct web_exchange *exchange)
{
    struct routed_request request = {.exchange = exchange};

    for (size_t i = 0; i < COUNT_OF(headers); i++)
        exchange_add_header(exchange, headers[i][0], headers[i][1]);
    for (size_t i = 0; i < COUNT_OF(routes) && !request.route; i++)
        if (matches(routes[i].path, exchange_path(exchange), &request.subject))
            request.route = &routes[i];
    if (request.route)
        dispatch(context, &request);
    else
        exchange_refuse(exchange, STATUS_NOT_FOUND, "there is no such route");
    free(request.subject);
}

struct web *web_new(const struct config *config, const struct jobs *jobs,
                    const struct monitor *monitor, struct error *error)
{
    const struct http_config *http = &config->http;
    struct access access;

    if (!access_configure(&access, config, error))
        return NULL;
    struct web *web = xcalloc(1, sizeof *web);
    web->listener = listener_new(jobs->loop, http->listen, handle, web, error);
    if (!web->listener) {
        error_write_prefix(error, "cannot listen at %s (http.listen)", http->listen);
        free(web);
        return NULL;
    }
    web->jobs = jobs;
    web->monitor = monitor;
    web->access = access;
    web->api = api_new(jobs->loop);
    web->stats = stats_new(jobs->loop);
    log_info("the dashboard is at http://%s/%s", http->listen,
             http->token ? "" : "; `aj-gateway status` prints the link with its token");
    return web;
}

void web_free(struct web *web)
{
    if (!web)
        return;
    listener_free(web->listener);
    api_free(web->api);
    stats_free(web->stats);
    free(web);
}

void web_reconfigure(struct web *web, const struct config *config)
{
    struct error error;

    if (web && !access_configure(&web->access, config, &error))
        log_error("%s; the dashboard is closed until the next reload", error.text);
}

void web_note_move(struct web *web, const struct job *job)
{
    if (web)
        stats_note_move(web->stats, job);
}
