/* `status`: what Redis says of the gateways, their backends and their jobs. */
#include "gateway/console/commands.h"

#include <inttypes.h>

#include "gateway/console/output.h"
#include "gateway/ledger/overview.h"
#include "protocol/base/text.h"

static const char *text_of(json_object *object, const char *name)
{
    const char *text = json_member_string(object, name);

    return text ? text : "";
}

static int64_t number_of(json_object *object, const char *name)
{
    int64_t number = 0;

    json_member_int(object, name, &number);
    return number;
}

static struct time_text time_since(json_object *object, const char *name)
{
    int64_t ms = clock_wall_ms() - number_of(object, name);

    return clock_format_duration(ms < SECOND_MS ? SECOND_MS : ms - ms % SECOND_MS);
}

static void print_instance(json_object *instance, const char *fingerprint)
{
    const char *session = text_of(instance, "session");

    output_line("Runner   %s: aj-gateway %s on %s, running for %s", text_of(instance, "name"),
                text_of(instance, "version"), text_of(instance, "host"),
                time_since(instance, "startedAt").text);
    output_line("Server   %s: %s", text_of(instance, "server"),
                text_equal(session, "pendingApproval") ? "waiting for approval" : session);
    output_line("Key      %s", fingerprint);
    output_line("Jobs     %" PRId64 " fetching, %" PRId64 " waiting, %" PRId64 " judging, %" PRId64
                " delivering",
                number_of(instance, "claimed") + number_of(instance, "fetching"),
                number_of(instance, "waiting"), number_of(instance, "judging"),
                number_of(instance, "staged") + number_of(instance, "delivering"));
    output_line("So far   %" PRId64 " delivered, %" PRId64 " failed, %" PRId64 " lost",
                number_of(instance, "delivered"), number_of(instance, "failed"),
                number_of(instance, "lost"));
    output_line("%s", "");
}

static void print_backends(json_object *backends)
{
    static const char *const headings[] = {"BACKEND", "ADAPTER",  "STATE",     "BUSY",
                                           "RESULTS", "FAILURES", "LAST ERROR"};
    struct string_list cells = {0};

    for (size_t i = 0; i < COUNT_OF(headings); i++)
        string_list_add(&cells, headings[i]);
    for (size_t i = 0; i < json_object_array_length(backends); i++) {
        json_object *backend = json_object_array_get_idx(backends, i);

        string_list_add(&cells, text_of(backend, "name"));
        string_list_add(&cells, text_of(backend, "adapter"));
        string_list_add(&cells, text_of(backend, "state"));
        string_list_printf(&cells, "%" PRId64 "/%" PRId64, number_of(backend, "busy"),
                           number_of(backend, "slots"));
        string_list_printf(&cells, "%" PRId64, number_of(backend, "results"));
        string_list_printf(&cells, "%" PRId64, number_of(backend, "failures"));
        if (number_of(backend, "lastErrorAt"))
            string_list_printf(&cells, "%s ago: %s", time_since(backend, "lastErrorAt").text,
                               text_of(backend, "lastError"));
        else
            string_list_add(&cells, "");
    }
    output_table(&cells, COUNT_OF(headings));
}

static void print_overview(json_object *overview, json_object *instances)
{
    for (size_t i = 0; i < json_object_array_length(instances); i++)
        print_instance(json_object_array_get_idx(instances, i), text_of(overview, "fingerprint"));
    print_backends(json_member(overview, "backends", json_type_array));
}

enum exit_status command_status(const struct arguments *arguments)
{
    struct config *config = command_load_config(arguments);
    struct error error;

    if (!config)
        return EXIT_USAGE;
    json_object *overview = overview_read(config, &error);
    json_object *instances = json_member(overview, "instances", json_type_array);
    bool running = instances && json_object_array_length(instances) > 0;

    if (overview && !running)
        error_set(&error, "no gateway is running; jobs held in Redis: %" PRId64,
                  number_of(overview, "heldJobs"));
    else if (!overview && !config->redis.url)
        error_prefix(&error, "no gateway is running with the state_dir %s", config->state_dir);
    if (!overview)
        overview = json_new_object();

    json_set_bool(overview, "running", running);
    if (!running) {
        output_complaint("%s", error.text);
        json_set_string(overview, "error", error.text);
    }
    if (arguments->json)
        output_json(json_object_get(overview));
    else if (running)
        print_overview(overview, instances);
    json_object_put(overview);
    config_free(config);
    return running ? EXIT_DONE : EXIT_RUN_TIME;
}
