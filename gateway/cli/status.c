/* `status` and `backends`: what Redis says of the gateways, their backends and their jobs. */
#include <inttypes.h>

#include "gateway/cli/console.h"
#include "gateway/cli/output.h"
#include "gateway/redis/figures.h"
#include "gateway/redis/finding_list.h"
#include "gateway/web/access.h"
#include "protocol/base/text.h"

#define PACE_MS (2 * MINUTE_MS)

static void print_findings(json_object *overview)
{
    if (!cell_count(overview, "findings"))
        output_line("All is well.");
    for (size_t i = 0; i < cell_count(overview, "findings"); i++) {
        json_object *finding = cell_item(overview, "findings", i);

        output_line("%s: %s", cell_text(finding, "level"), cell_text(finding, "text"));
    }
    output_line("%s", "");
}

static void print_stages(json_object *pace)
{
    struct string_list stages = {0};

    for (const struct time_use *use = time_uses; use->field; use++)
        if (cell_number(pace, use->field))
            string_list_printf(&stages, "%s %s", use->name,
                               clock_format_duration(cell_number(pace, use->field) /
                                                     cell_number(pace, "delivered"))
                                   .text);
    char *text = string_list_join(&stages, ", ");
    output_line("         on average: %s", text);
    free(text);
    string_list_clear(&stages);
}

static void print_pace(json_object *pace)
{
    if (cell_number(pace, "delivered")) {
        output_line("Pace     from claim to verdict takes %s, and 95%% take at most %s (%" PRId64
                    " in the last %s)",
                    clock_format_duration(cell_number(pace, "totalMedianMs")).text,
                    clock_format_duration(cell_number(pace, "totalP95Ms")).text,
                    cell_number(pace, "delivered"), clock_format_duration(PACE_MS).text);
        print_stages(pace);
    } else {
        output_line("Pace     no verdict in the last %s", clock_format_duration(PACE_MS).text);
    }
    if (json_has(pace, "fullSince"))
        output_line("Full     for %s: more submissions may be queued on the Server, and their wait "
                    "there is in no figure here",
                    cell_age(pace, "fullSince").text);
    output_line("%s", "");
}

static const char *runner_of(json_object *pool, const char *instance_id)
{
    for (size_t i = 0; i < cell_count(pool, "instances"); i++)
        if (text_equal(cell_text(cell_item(pool, "instances", i), "id"), instance_id))
            return cell_text(cell_item(pool, "instances", i), "name");
    return "a gateway that has gone";
}

static void add_runner(struct string_list *cells, json_object *pool, json_object *instance)
{
    int held = 0;

    for (size_t i = 0; i < cell_count(pool, "slots"); i++)
        held += text_equal(cell_text(cell_item(pool, "slots", i), "instance"),
                           cell_text(instance, "id"));
    string_list_printf(cells, "%s%s", cell_text(instance, "name"),
                       cell_number(instance, "paused") ? " (paused)" : "");
    string_list_add(cells, cell_text(instance, "host"));
    string_list_printf(cells, "%" PRId64, cell_number(instance, "priority"));
    if (cell_number(instance, "maxSlots"))
        string_list_printf(cells, "%d, at most %" PRId64, held, cell_number(instance, "maxSlots"));
    else
        string_list_printf(cells, "%d", held);
    string_list_printf(cells, "%" PRId64, cell_number(instance, "waiting"));
    string_list_printf(cells, "%" PRId64, cell_number(instance, "judging"));
}

/* Those of a shared pool, and whose job is in each slot. */
static void print_runners(json_object *pool)
{
    static const char *const runner[] = {"RUNNER", "HOST",    "PRIORITY",
                                         "SLOTS",  "WAITING", "JUDGING"};
    static const char *const slot[] = {"SLOT OF", "HELD BY", "JOB"};
    struct string_list cells = {0};

    output_line("%s", "");
    output_line("Pool     %s", cell_text(pool, "name"));
    cells_add(&cells, runner, COUNT_OF(runner));
    for (size_t i = 0; i < cell_count(pool, "instances"); i++)
        add_runner(&cells, pool, cell_item(pool, "instances", i));
    output_table(&cells, COUNT_OF(runner));
    if (!cell_count(pool, "slots"))
        return;
    output_line("%s", "");
    cells_add(&cells, slot, COUNT_OF(slot));
    for (size_t i = 0; i < cell_count(pool, "slots"); i++) {
        json_object *each = cell_item(pool, "slots", i);

        string_list_add(&cells, cell_text(each, "backend"));
        string_list_add(&cells, runner_of(pool, cell_text(each, "instance")));
        string_list_add(&cells, *cell_text(each, "jobId") ? cell_text(each, "jobId") : "a probe");
    }
    output_table(&cells, COUNT_OF(slot));
}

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
        const char *reason = cell_text(setting, "reason");
        int64_t until = cell_number(setting, "until");

        if (text_equal(name, CONTROL_PAUSED))
            output_line("Paused   by %s, %s ago: no new job is claimed", cell_text(setting, "by"),
                        cell_age(setting, "at").text);
        else if (backend)
            output_line("Drained  %s, by %s, %s ago%s%s%s%s", backend, cell_text(setting, "by"),
                        cell_age(setting, "at").text, until ? ", until " : "",
                        until ? clock_format(until).text : "", *reason ? ": " : "", reason);
    }
}

static void add_state(struct string_list *cells, json_object *backend)
{
    bool is_off = cell_number(backend, "offHours");
    int64_t until = cell_number(backend, is_off ? "absentUntil" : "hoursEndAt");
    const char *lead = is_off ? " until " : ", its hours end ";

    string_list_printf(cells, "%s%s%s%s%s",
                       is_off ? "outside its hours" : cell_text(backend, "state"),
                       until ? lead : "", until ? clock_format(until).text : "",
                       cell_number(backend, "isShadow") ? ", shadow" : "",
                       cell_number(backend, "drained") ? ", drained" : "");
}

static void add_backend(struct string_list *cells, json_object *backend, bool with_routing)
{
    string_list_add(cells, cell_text(backend, "name"));
    string_list_add(cells, cell_text(backend, "adapter"));
    if (with_routing) {
        string_list_add(cells, cell_text(backend, "group"));
        string_list_printf(cells, "%" PRId64, cell_number(backend, "priority"));
    }
    add_state(cells, backend);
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
    print_findings(overview);
    for (size_t i = 0; i < cell_count(overview, "instances"); i++)
        print_instance(cell_item(overview, "instances", i), cell_text(overview, "fingerprint"));
    if (json_has(overview, "pace"))
        print_pace(json_member(overview, "pace", json_type_object));
    print_pool(overview, false);
    if (json_has(overview, "pool"))
        print_runners(json_member(overview, "pool", json_type_object));
    print_dashboard_link(config);
}

/* A row for each compiler, since one serves many dialects. */
static void add_languages(struct string_list *cells, json_object *backend)
{
    json_object *languages = json_member(backend, "languages", json_type_object);
    json_object *by_compiler = json_new_object();

    if (languages) {
        json_object_object_foreach (languages, id, version) {
            const char *compiler = json_object_get_string(version);
            const char *before = cell_text(by_compiler, compiler);
            char *ids = xasprintf("%s%s%s", before, *before ? ", " : "", id);

            json_set_string(by_compiler, compiler, ids);
            free(ids);
        }
    }
    json_object_object_foreach (by_compiler, compiler, ids) {
        string_list_add(cells, cell_text(backend, "name"));
        string_list_add(cells, *compiler ? compiler : "(not stated)");
        string_list_add(cells, json_object_get_string(ids));
    }
    json_object_put(by_compiler);
}

static void print_languages(json_object *overview)
{
    static const char *const headings[] = {"BACKEND", "COMPILER", "LANGUAGES ON OFFER"};
    struct string_list cells = {0};

    cells_add(&cells, headings, COUNT_OF(headings));
    for (size_t i = 0; i < cell_count(overview, "backends"); i++)
        add_languages(&cells, cell_item(overview, "backends", i));
    if (cells.count > COUNT_OF(headings)) {
        output_line("%s", "");
        output_table(&cells, COUNT_OF(headings));
    }
    string_list_clear(&cells);
}

static void print_backends(const struct config *config, json_object *overview)
{
    (void)config;
    print_pool(overview, true);
    print_languages(overview);
}

static void add_pace(struct console *console, json_object *overview)
{
    json_object *figures = console_view(
        console, &(struct view){.kind = VIEW_FIGURES, .since_ms = clock_wall_ms() - PACE_MS});
    json_object *pace = json_member(figures, "total", json_type_object);

    for (size_t i = 0; pace && i < cell_count(overview, "instances"); i++) {
        int64_t since = cell_number(cell_item(overview, "instances", i), "fullSince");

        if (since && (!json_has(pace, "fullSince") || since < cell_number(pace, "fullSince")))
            json_set_int(pace, "fullSince", since);
    }
    json_set(overview, "pace", json_object_get(pace));
    json_object_put(figures);
}

/* With no gateway in it, for the one reason that its first finding gives. */
static void explain_empty(struct console *console, json_object *overview)
{
    json_object *first = cell_item(overview, "findings", 0);

    if (finding_read(first).kind == FINDING_REDIS) {
        error_write(&console->error, "no gateway can report to Redis: %s",
                    cell_text(first, "text"));
        return;
    }
    error_write(&console->error, "no gateway is running; jobs held in Redis: %" PRId64,
                cell_number(overview, "heldJobs"));
    command_blame_config(console->arguments, &console->error);
}

static json_object *stand_in_for_overview(const struct console *console)
{
    json_object *overview = json_new_object(), *findings = json_new_array();

    if (console->config->redis.url)
        finding_add_for_redis(findings, console->error.text);
    else
        finding_add_for_no_gateway(findings);
    json_set(overview, "findings", findings);
    return overview;
}

static enum exit_status show(const struct arguments *arguments,
                             void (*print)(const struct config *config, json_object *overview))
{
    struct console console;

    if (!console_open(&console, arguments))
        return EXIT_USAGE;
    json_object *overview = console_view(&console, &(struct view){.kind = VIEW_OVERVIEW});
    bool running = cell_count(overview, "instances") > 0;

    if (running)
        add_pace(&console, overview);
    else if (overview)
        explain_empty(&console, overview);
    else
        overview = stand_in_for_overview(&console);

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
