#include "gateway/console/verdict.h"

#include <inttypes.h>
#include <string.h>

#include "gateway/console/cells.h"
#include "gateway/console/output.h"

#define NOTE_BYTES 200

static json_object *details_of(const struct result *result)
{
    struct error ignored;

    return result->details ? json_parse(result->details, strlen(result->details), &ignored) : NULL;
}

void verdict_print_json(const struct result *result, const struct string_list *warnings)
{
    json_object *document = result_to_report(result);

    json_object_object_del(document, "runnerVersion");
    if (!result->failure_reason) {
        json_set(document, "details", details_of(result));
        json_set_string(document, "log", result->log ? result->log : "");
    }
    if (warnings->count)
        json_set(document, "warnings", json_new_strings(warnings));
    output_json(document);
}

static void add_text(struct string_list *cells, json_object *test, const char *name)
{
    char *text = json_member_text(test, name, NOTE_BYTES);

    string_list_add(cells, text ? text : "");
    free(text);
}

static void add_row(struct string_list *cells, json_object *test)
{
    double time_ms, memory_bytes, score, max_score;

    add_text(cells, test, "no");
    add_text(cells, test, "status");
    if (json_member_number(test, "timeMs", &time_ms))
        string_list_printf(cells, "%.0f ms", time_ms);
    else
        string_list_add(cells, "-");
    if (json_member_number(test, "memoryBytes", &memory_bytes))
        string_list_printf(cells, "%.1f MiB", memory_bytes / MIB);
    else
        string_list_add(cells, "-");
    if (json_member_number(test, "score", &score) &&
        json_member_number(test, "maxScore", &max_score))
        string_list_printf(cells, "%g/%g", score, max_score);
    else
        string_list_add(cells, "-");
    add_text(cells, test, "note");
}

static void print_tests(json_object *tests)
{
    static const char *const headings[] = {"TEST", "STATUS", "TIME", "MEMORY", "SCORE", "NOTE"};
    struct string_list cells = {0};

    cells_add(&cells, headings, COUNT_OF(headings));
    for (size_t i = 0; i < json_object_array_length(tests); i++)
        add_row(&cells, json_object_array_get_idx(tests, i));
    output_table(&cells, COUNT_OF(headings));
    output_line("%s", "");
}

void verdict_print(const struct result *result)
{
    if (result->failure_reason) {
        output_complaint("not judged: %s", result->failure_reason);
        return;
    }
    json_object *details = details_of(result);
    json_object *tests = json_member(details, "tests", json_type_array);

    if (tests)
        print_tests(tests);
    if (result->log) {
        output_text(result->log);
        output_line("%s", "");
    }
    output_line("%s, %g of %g", result->verdict, result->score, result->max_score);
    json_object_put(details);
}
