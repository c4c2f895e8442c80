#include "gateway/console/export_report.h"

#include "gateway/console/output.h"
#include "protocol/base/text.h"

static const char *const results[] = {"bundled",   "created", "updated",
                                      "unchanged", "kept",    "failed"};

size_t export_report_count(json_object *report, const char *result)
{
    json_object *rows = json_member(report, "problems", json_type_array);
    size_t count = 0;

    for (size_t i = 0; i < json_object_array_length(rows); i++)
        count +=
            text_equal(json_member_string(json_object_array_get_idx(rows, i), "result"), result);
    return count;
}

static void print_problems(json_object *rows)
{
    static const struct {
        const char *heading, *member;
    } columns[] = {{"ID", "id"},
                   {"SLUG", "slug"},
                   {"STATEMENT", "statement"},
                   {"RESULT", "result"},
                   {"NAME", "name"}};
    struct string_list cells = {0};

    for (size_t column = 0; column < COUNT_OF(columns); column++)
        string_list_add(&cells, columns[column].heading);
    for (size_t i = 0; i < json_object_array_length(rows); i++)
        for (size_t column = 0; column < COUNT_OF(columns); column++) {
            const char *text =
                json_member_string(json_object_array_get_idx(rows, i), columns[column].member);

            string_list_add(&cells, text ? text : "-");
        }
    output_table(&cells, COUNT_OF(columns));
    output_line("%s", "");
    for (size_t i = 0; i < json_object_array_length(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);

        if (json_has(row, "error"))
            output_line("%s: %s", json_member_string(row, "id"), json_member_string(row, "error"));
    }
}

static void print_totals(json_object *report)
{
    struct string_list totals = {0};

    for (size_t i = 0; i < COUNT_OF(results); i++)
        if (export_report_count(report, results[i]))
            string_list_printf(&totals, "%zu %s", export_report_count(report, results[i]),
                               results[i]);
    char *line = string_list_join(&totals, ", ");

    output_line("%s.", line);
    free(line);
    string_list_clear(&totals);
}

void export_report_print(json_object *report)
{
    json_object *rows = json_member(report, "problems", json_type_array);
    json_object *languages = json_member(report, "languages", json_type_array);
    const char *bundle = json_member_string(report, "bundle");

    if (!json_object_array_length(rows))
        return;
    print_problems(rows);
    print_totals(report);
    if (bundle)
        output_line("Wrote %s. In the manager panel, choose \"Import from a file\".", bundle);
    if (json_object_array_length(languages))
        output_line("An assignment's Configuration can offer {\"languages\":%s}",
                    json_print(languages));
}
