/* `history`: the latest result of each finished submission, newest first. JSON and CSV are printed
 * as they are read, so that a whole term needs no memory. */
#include <string.h>

#include "gateway/cli/output.h"
#include "gateway/cli/selection.h"
#include "protocol/base/text.h"

#define USUAL_LIMIT 50

#define CSV_HEADING \
    "submissionId,jobId,endedAt,language,backend,state,verdict,score,maxScore,failureReason\r\n"

/* A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
static void print_csv_text(const char *text, const char *after)
{
    char *line = text_one_line(text);
    const char *first = line + strspn(line, " ");

    fputs(*first && strchr("=+-@", *first) ? "\"'" : "\"", stdout);
    for (const char *at = line; *at; at++) {
        if (*at == '"')
            putchar('"');
        putchar(*at);
    }
    printf("\"%s", after);
    free(line);
}

static void print_csv_number(json_object *result, const char *name)
{
    double number;

    if (json_member_number(result, name, &number))
        printf("%.14g", number);
    putchar(',');
}

static void print_csv_row(void *context, json_object *result)
{
    static const char *const texts[] = {"language", "backend", "state", "verdict"};
    json_object *failure = json_member(result, "failure", json_type_object);
    size_t *printed = context;

    if ((*printed)++ == 0)
        fputs(CSV_HEADING, stdout);
    print_csv_text(cell_text(result, "submissionId"), ",");
    print_csv_text(cell_text(result, "jobId"), ",");
    print_csv_text(clock_format(cell_number(result, "endedAt")).text, ",");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        print_csv_text(cell_text(result, texts[i]), ",");
    print_csv_number(result, "score");
    print_csv_number(result, "maxScore");
    print_csv_text(json_has(result, "verdict") ? "" : cell_text(failure, "reason"), "\r\n");
}

static void print_json_row(void *context, json_object *result)
{
    json_object *row = result_for_programs(result);
    char *text = text_one_line(json_print(row));
    size_t *printed = context;

    fputs((*printed)++ ? "," : "{\"submissions\":[", stdout);
    fputs(text, stdout);
    free(text);
    json_object_put(row);
}

/* Ends the list that has been printed, with the other members of the document. */
static void end_json(json_object *document)
{
    json_object_object_del(document, "submissions");
    output_line("],%s", json_print(document) + strlen("{"));
}

static void print_rest(const struct arguments *arguments, json_object *document, size_t printed)
{
    if (arguments->json && printed)
        end_json(document);
    else if (arguments->json)
        output_json(json_object_get(document));
    else if (arguments->csv && !printed)
        fputs(CSV_HEADING, stdout);
    else if (cell_count(document, "submissions"))
        results_print(json_member(document, "submissions", json_type_array), stdout);
    else if (!arguments->csv)
        selection_explain_none(arguments, document);
    if (!arguments->json)
        console_note_gaps(document, arguments->csv ? output_complaint : output_line);
}

enum exit_status command_history(const struct arguments *arguments)
{
    bool is_table = !arguments->json && !arguments->csv;
    size_t printed = 0;
    struct view view = {.limit = is_table && !selection_is_given(arguments) ? USUAL_LIMIT : 0,
                        .context = &printed};
    struct console console;

    if (arguments->json && arguments->csv) {
        output_complaint("give either --json or --csv");
        return EXIT_USAGE;
    }
    if (!console_apply_filters(arguments, &view) || !console_open(&console, arguments))
        return EXIT_USAGE;
    if (!is_table)
        view.take_result = arguments->json ? print_json_row : print_csv_row;

    json_object *document = selection_read(&console, view);
    enum exit_status status = document ? EXIT_DONE : EXIT_RUN_TIME;

    if (document) {
        print_rest(arguments, document, printed);
    } else if (arguments->json && printed) {
        document = json_new_object();
        json_set_string(document, "error", console.error.text);
        output_complaint("%s", console.error.text);
        end_json(document);
    } else {
        console_print_error(&console);
    }
    json_object_put(document);
    console_close(&console);
    return status;
}
