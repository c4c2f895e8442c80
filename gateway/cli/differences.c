/* `differences`: where the shadows have disagreed with the results that were reported. */
#include <inttypes.h>

#include "gateway/cli/console.h"
#include "gateway/cli/output.h"

static void add_result(struct string_list *cells, json_object *row, const char *verdict,
                       const char *score, const char *max_score)
{
    double points = 0, most = 0;

    json_member_number(row, score, &points);
    json_member_number(row, max_score, &most);
    string_list_printf(cells, "%s, %g of %g", cell_text(row, verdict), points, most);
}

static void print_differences(json_object *view)
{
    static const char *const headings[] = {"TIME",     "SUBMISSION", "BACKEND",
                                           "REPORTED", "SHADOW",     "ITS RESULT"};
    size_t count = cell_count(view, "differences");
    struct string_list cells = {0};

    for (size_t i = 0; i < count; i++) {
        json_object *row = cell_item(view, "differences", i);

        if (i == 0)
            cells_add(&cells, headings, COUNT_OF(headings));
        string_list_add(&cells, clock_format(cell_number(row, "at")).text);
        string_list_add(&cells, cell_text(row, "submissionId"));
        string_list_add(&cells, cell_text(row, "backend"));
        add_result(&cells, row, "verdict", "score", "maxScore");
        string_list_add(&cells, cell_text(row, "shadow"));
        add_result(&cells, row, "shadowVerdict", "shadowScore", "shadowMaxScore");
    }
    if (count) {
        output_table(&cells, COUNT_OF(headings));
        output_line("%s", "");
    }
    output_line("Compared with a shadow: %" PRId64 ". Different: %zu. Skipped: %" PRId64 ".",
                cell_number(view, "compared"), count, cell_number(view, "skipped"));
}

enum exit_status command_differences(const struct arguments *arguments)
{
    return console_show(arguments, (struct view){.kind = VIEW_DIFFERENCES}, print_differences);
}
