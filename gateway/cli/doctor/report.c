#include "gateway/cli/doctor/report.h"

#include <inttypes.h>

#include "gateway/cli/doctor/server_check.h"
#include "gateway/cli/output.h"
#include "protocol/base/text.h"

static const char *text_or(json_object *object, const char *name, const char *fallback)
{
    const char *text = json_member_string(object, name);

    return text ? text : fallback;
}

static void print_services(json_object *server, json_object *redis)
{
    if (cell_flag(server, "reachable"))
        output_line("Server  %s: generation %s; approval: %s", cell_text(server, "url"),
                    cell_text(server, "generation"),
                    cell_flag(server, "revoked") ? "revoked" : cell_text(server, "approval"));
    else
        output_line("Server  %s: unreachable", cell_text(server, "url"));
    if (cell_flag(redis, "usable"))
        output_line("Redis   %sversion %s; persistence: %s; eviction policy: %s",
                    cell_flag(redis, "private") ? "private, " : "",
                    text_or(redis, "version", "unknown"), text_or(redis, "persistence", "unknown"),
                    text_or(redis, "evictionPolicy", "unknown"));
    else
        output_line("Redis   unusable");
}

static void add_backend_row(struct string_list *cells, json_object *backend)
{
    int64_t time_ms;
    double factor = 1;

    string_list_add(cells, cell_text(backend, "name"));
    string_list_add(cells, cell_text(backend, "adapter"));
    string_list_add(cells, cell_text(backend, "group"));
    string_list_add(cells, cell_text(backend, "state"));
    json_member_number(backend, "timeFactor", &factor);
    string_list_printf(cells, "%g", factor);
    if (json_member_int(backend, "timeMs", &time_ms))
        string_list_printf(cells, "%" PRId64 " ms in %s", time_ms, cell_text(backend, "timedIn"));
    else
        string_list_add(cells, "");
}

static void print_backends(json_object *backends)
{
    static const char *const headings[] = {"BACKEND", "ADAPTER", "GROUP",
                                           "STATE",   "FACTOR",  "FIXED PROGRAM"};
    struct string_list cells = {0};

    cells_add(&cells, headings, COUNT_OF(headings));
    for (size_t i = 0; i < json_object_array_length(backends); i++)
        add_backend_row(&cells, json_object_array_get_idx(backends, i));
    output_line("%s", "");
    output_table(&cells, COUNT_OF(headings));
}

static json_object *languages_of(json_object *backends, size_t index)
{
    return json_member(json_object_array_get_idx(backends, index), "languages", json_type_object);
}

static void print_languages(json_object *backends)
{
    size_t count = json_object_array_length(backends);
    struct string_list ids = {0};
    struct string_list cells = {0};
    struct json_object_iter language;

    string_list_add(&cells, "LANGUAGE");
    for (size_t i = 0; i < count; i++) {
        string_list_add(&cells, cell_text(json_object_array_get_idx(backends, i), "name"));
        json_object_object_foreachC(languages_of(backends, i), language)
        {
            if (!string_list_has(&ids, language.key))
                string_list_add(&ids, language.key);
        }
    }
    for (size_t row = 0; row < ids.count; row++) {
        string_list_add(&cells, ids.items[row]);
        for (size_t i = 0; i < count; i++)
            string_list_add(&cells, text_or(languages_of(backends, i), ids.items[row], "-"));
    }
    if (ids.count) {
        output_line("%s", "");
        output_table(&cells, 1 + count);
    }
    string_list_clear(&cells);
    string_list_clear(&ids);
}

static char *join(json_object *array)
{
    struct string_list items = {0};

    for (size_t i = 0; i < json_object_array_length(array); i++)
        string_list_add(&items, json_object_get_string(json_object_array_get_idx(array, i)));
    char *joined = string_list_join(&items, ", ");

    string_list_clear(&items);
    return joined;
}

static void print_catalogs(json_object *backends)
{
    bool first = true;

    for (size_t i = 0; i < json_object_array_length(backends); i++) {
        json_object *backend = json_object_array_get_idx(backends, i);
        int64_t count;

        if (!json_member_int(backend, "problemCount", &count))
            continue;
        char *languages = join(json_member(backend, "judgeLanguages", json_type_array));

        if (first)
            output_line("%s", "");
        first = false;
        output_line("%s has %" PRId64 " problem%s; languages: %s", cell_text(backend, "name"),
                    count, count == 1 ? "" : "s", *languages ? languages : "none that is known");
        free(languages);
    }
}

static void add_difference_row(struct string_list *cells, const char *label, json_object *array)
{
    char *joined = join(array);

    if (*joined) {
        string_list_printf(cells, "  %s", label);
        string_list_add(cells, joined);
    }
    free(joined);
}

static void print_difference(const char *heading, json_object *difference)
{
    struct string_list cells = {0};

    add_difference_row(&cells, "languages", json_member(difference, "languages", json_type_array));
    add_difference_row(&cells, "features", json_member(difference, "features", json_type_array));
    add_difference_row(&cells, "problem types",
                       json_member(difference, "problemTypes", json_type_array));
    output_line("%s%s", heading, cells.count ? "" : " nothing");
    output_table(&cells, 2);
}

static void print_coverage(json_object *coverage, json_object *server)
{
    output_line("%s", "");
    print_difference("Only an official Runner has:",
                     json_member(coverage, "onlyOfficial", json_type_object));
    print_difference("Only this pool has:", json_member(coverage, "onlyHere", json_type_object));
    if (!cell_flag(coverage, "needsTags"))
        return;
    output_line(
        "Either may be handed a standard-io@1 job that it cannot judge as the other would.");
    if (text_equal(json_member_string(server, "generation"), GENERATION_WITHOUT_TAGS))
        output_line("This Server ignores tags, so connect only one of the two to it.");
    else
        output_line("If both serve this Server, keep their jobs apart with different tags.");
}

static void print_findings(json_object *findings, bool ok)
{
    output_line("%s", "");
    for (size_t i = 0; i < json_object_array_length(findings); i++) {
        json_object *finding = json_object_array_get_idx(findings, i);

        output_line("%s: %s: %s", cell_text(finding, "level"), cell_text(finding, "subject"),
                    cell_text(finding, "message"));
        if (*cell_text(finding, "remedy"))
            output_line("    to do: %s", cell_text(finding, "remedy"));
    }
    if (ok)
        output_line("No problem was found.");
}

void report_print(json_object *report)
{
    json_object *server = json_member(report, "server", json_type_object);
    json_object *backends = json_member(report, "backends", json_type_array);

    print_services(server, json_member(report, "redis", json_type_object));
    print_backends(backends);
    print_languages(backends);
    print_catalogs(backends);
    if (json_has(report, "coverage"))
        print_coverage(json_member(report, "coverage", json_type_object), server);
    print_findings(json_member(report, "findings", json_type_array), cell_flag(report, "ok"));
}
