/* `status` and `backends`: what Redis says of the gateways, their backends and their jobs. */
#include <inttypes.h>

#include "gateway/cli/console.h"
#include "gateway/cli/output.h"
#include "gateway/web/access.h"
#include "protocol/base/text.h"

static void print_instance(json_object *instance, const char *fingerprint)
{
    const char *session = cell_text(instance, "session");

    output_line("Runner   %s: aj-gateway %s on %s, running for %s", cell_text(instance, "name"),
                cell_text(instance, "version"), cell_text(instance, "host"),
                cell_age(instance, "startedAt").text);
    output_line("Server   %s: %s", cell_text(instance, "server"),
                text_equal(session, "pendingApproval") ? "waiting for approval" : session);
    output_line("Key      %s", fingerprint);
    output_line("Jobs     %" PRId64 " fetching, %" PRId64 " waiting, %" PRId64 " judging, %" PRId64
                " delivering",
                cell_number(instance, "claimed") + cell_number(instance, "fetching"),
                cell_number(instance, "waiting"), cell_number(instance, "judging"),
                cell_number(instance, "staged") + cell_number(instance, "delivering"));
    output_line("So far   %" PRId64 " delivered, %" PRId64 " failed, %" PRId64 " lost",
                cell_number(instance, "delivered"), cell_number(instance, "failed"),
                cell_number(instance, "lost"));
    output_line("%s", "");
}

static void print_settings(json_object *overview)
{
    json_object *control = json_member(overview, "control", json_type_object);

    if (json_object_object_length(control) > 0)
        output_line("%s", "");
    json_object_object_foreach (control, name, setting) {
        const char *backend = control_drained_backend(name);

        if (text_equal(name, CONTROL_PAUSED))
            output_line("Paused   by %s, %s ago: no new job is claimed", cell_text(setting, "by"),
                        cell_age(setting, "at").text);
        else if (backend)
            output_line("Drained  %s, by %s, %s ago", backend, cell_text(setting, "by"),
                        cell_age(setting, "at").text);
    }
}

static void add_backend(struct string_list *cells, json_object *backend, bool with_routing)
{
    string_list_add(cells, cell_text(backend, "name"));
    string_list_add(cells, cell_text(backend, "adapter"));
    if (with_routing) {
        string_list_add(cells, cell_text(backend, "group"));
        string_list_printf(cells, "%" PRId64, cell_number(backend, "priority"));
    }
    string_list_printf(cells, "%s%s%s", cell_text(backend, "state"),
                       cell_number(backend, "isShadow") ? ", shadow" : "",
                       cell_number(backend, "drained") ? ", drained" : "");
    string_list_printf(cells, "%" PRId64 "/%" PRId64, cell_number(backend, "busy"),
                       cell_number(backend, "slots"));
    string_list_printf(cells, "%" PRId64, cell_number(backend, "results"));
    string_list_printf(cells, "%" PRId64, cell_number(backend, "failures"));
    if (cell_number(backend, "lastErrorAt"))
        string_list_printf(cells, "%s ago: %s", cell_age(backend, "lastErrorAt").text,
                           cell_text(backend, "lastError"));
    else
        string_list_add(cells, "");
}

static void print_pool(json_object *overview, bool with_routing)
{
    static const char *const identity[] = {"BACKEND", "ADAPTER"};
    static const char *const routing[] = {"GROUP", "PRIORITY"};
    static const char *const load[] = {"STATE", "BUSY", "RESULTS", "FAILURES", "LAST ERROR"};
    struct string_list cells = {0};

    cells_add(&cells, identity, COUNT_OF(identity));
    if (with_routing)
        cells_add(&cells, routing, COUNT_OF(routing));
    cells_add(&cells, load, COUNT_OF(load));

    size_t columns = cells.count;
    for (size_t i = 0; i < cell_count(overview, "backends"); i++)
        add_backend(&cells, cell_item(overview, "backends", i), with_routing);
    output_table(&cells, columns);
    print_settings(overview);
}

/* It is not in --json, which programs store and pass on. */
static void print_dashboard_link(const struct config *config)
{
    char *token =
        config->http.listen && config->state_dir ? access_read_token(config->state_dir) : NULL;

    if (token) {
        output_line("%s", "");
        output_line("Dashboard  http://%s/#token=%s", config->http.listen, token);
    }
    free(token);
}

static void print_status(const struct config *config, json_object *overview)
{
    for (size_t i = 0; i < cell_count(overview, "instances"); i++)
        print_instance(cell_item(overview, "instances", i), cell_text(overview, "fingerprint"));
    print_pool(overview, false);
    print_dashboard_link(config);
}

static void print_backends(const struct config *config, json_object *overview)
{
    (void)config;
    print_pool(overview, true);
}

static enum exit_status show(const struct arguments *arguments,
                             void (*print)(const struct config *config, json_object *overview))
{
    struct console console;

    if (!console_open(&console, arguments))
        return EXIT_USAGE;
    json_object *overview = console_view(&console, &(struct view){.kind = VIEW_OVERVIEW});
    bool running = cell_count(overview, "instances") > 0;

    if (overview && !running)
        error_set(&console.error, "no gateway is running; jobs held in Redis: %" PRId64,
                  cell_number(overview, "heldJobs"));
    if (!overview)
        overview = json_new_object();

    json_set_bool(overview, "running", running);
    if (!running) {
        output_complaint("%s", console.error.text);
        json_set_string(overview, "error", console.error.text);
    }
    if (arguments->json)
        output_json(json_object_get(overview));
    else if (running)
        print(console.config, overview);
    json_object_put(overview);
    console_close(&console);
    return running ? EXIT_DONE : EXIT_RUN_TIME;
}

enum exit_status command_status(const struct arguments *arguments)
{
    return show(arguments, print_status);
}

enum exit_status command_backends(const struct arguments *arguments)
{
    return show(arguments, print_backends);
}
