#include "gateway/cli/selection.h"

#include <strings.h>

#include "gateway/cli/output.h"
#include "protocol/base/text.h"

bool selection_is_given(const struct arguments *arguments)
{
    return arguments->operands[0] || arguments->failed || arguments->backend ||
           arguments->verdict || arguments->language || arguments->since || arguments->until;
}

static bool find_submissions(struct console *console, struct string_list *ids)
{
    for (char *const *text = console->arguments->operands; *text; text++) {
        char *id = console_find_submission(console, *text, NULL);

        if (!id)
            return false;
        if (!string_list_has(ids, id))
            string_list_add(ids, id);
        free(id);
    }
    return true;
}

/* An empty value would select everything, and comes from a variable that a script has not set. */
static bool has_values(struct console *console, const struct history_filter *filter)
{
    const char *empty = text_equal(filter->backend, "")    ? "--backend"
                        : text_equal(filter->verdict, "")  ? "--verdict"
                        : text_equal(filter->language, "") ? "--language"
                                                           : NULL;

    return !empty || error_set(&console->error, "%s is empty", empty);
}

json_object *selection_read(struct console *console, struct view view)
{
    const struct arguments *arguments = console->arguments;
    struct string_list ids = {0};

    view.kind = VIEW_RESULTS;
    view.filter = (struct history_filter){arguments->backend, arguments->verdict,
                                          arguments->language, arguments->failed};
    view.submissions = arguments->operands[0] ? &ids : NULL;

    json_object *document = has_values(console, &view.filter) && find_submissions(console, &ids)
                                ? console_view(console, &view)
                                : NULL;
    string_list_clear(&ids);
    return document;
}

static void suggest(const char *wanted, json_object *seen, const char *kind)
{
    struct string_list values = {0};
    bool is_there = !wanted;

    for (size_t i = 0; wanted && i < cell_count(seen, kind); i++) {
        string_list_add(&values, json_object_get_string(cell_item(seen, kind, i)));
        is_there |= strcasecmp(values.items[i], wanted) == 0;
    }
    if (!is_there && values.count) {
        char *all = string_list_join(&values, ", ");

        output_line("None has \"%s\". Their %s are: %s", wanted, kind, all);
        free(all);
    }
    string_list_clear(&values);
}

void selection_explain_none(const struct arguments *arguments, json_object *document)
{
    json_object *seen = json_member(document, "seen", json_type_object);

    output_line("No such submission is on record.");
    suggest(arguments->backend, seen, "backends");
    suggest(arguments->verdict, seen, "verdicts");
    suggest(arguments->language, seen, "languages");
}

json_object *result_for_programs(json_object *result)
{
    static const char *const leading[] = {"submissionId", "backend", "verdict", "score"};
    json_object *row = json_new_object();

    for (size_t i = 0; i < COUNT_OF(leading); i++)
        json_object_object_add(row, leading[i], NULL);
    json_object_object_foreach (result, name, value)
        json_set(row, name, json_object_get(value));
    return row;
}

const char *result_fate(json_object *result)
{
    const char *now = cell_text(json_member(result, "failure", json_type_object), "now");

    if (text_equal(now, "needsRejudge"))
        return "needs a rejudge";
    return text_equal(now, "beingJudged") ? "being judged" : now;
}

bool result_has_changed(json_object *old, json_object *new)
{
    double old_score = -1, new_score;

    json_member_number(old, "score", &old_score);
    return !text_equal(cell_text(old, "verdict"), cell_text(new, "verdict")) ||
           (json_member_number(new, "score", &new_score) &&
            (new_score < old_score || new_score > old_score));
}

void result_add_cells(struct string_list *cells, json_object *result)
{
    double score, max_score;

    if (json_has(result, "verdict"))
        string_list_add(cells, cell_text(result, "verdict"));
    else
        string_list_printf(cells, "(%s)", cell_text(result, "state"));
    if (json_member_number(result, "score", &score) &&
        json_member_number(result, "maxScore", &max_score))
        string_list_printf(cells, "%g/%g", score, max_score);
    else
        string_list_add(cells, "");
}

static void add_backends(struct string_list *cells, json_object *result)
{
    struct string_list names = {0};

    json_read_strings(json_member(result, "backends", json_type_array), &names);

    char *all = string_list_join(&names, ", ");
    string_list_add(cells, *all ? all : cell_text(result, "backend"));
    free(all);
    string_list_clear(&names);
}

void results_print(json_object *results, FILE *stream)
{
    static const char *const headings[] = {"ENDED",   "SUBMISSION", "LANGUAGE", "BACKEND",
                                           "VERDICT", "SCORE",      "NOTE"};
    struct string_list cells = {0};

    cells_add(&cells, headings, COUNT_OF(headings));
    for (size_t i = 0; i < json_object_array_length(results); i++) {
        json_object *result = json_object_array_get_idx(results, i);
        json_object *previous = json_member(result, "previous", json_type_object);

        string_list_add(&cells, clock_format(cell_number(result, "endedAt")).text);
        string_list_add(&cells, cell_text(result, "submissionId"));
        string_list_add(&cells, cell_text(result, "language"));
        add_backends(&cells, result);
        result_add_cells(&cells, result);
        if (text_equal(cell_text(result, "state"), "failed"))
            string_list_printf(
                &cells, "%s: %s", result_fate(result),
                cell_text(json_member(result, "failure", json_type_object), "reason"));
        else if (previous)
            string_list_printf(&cells, "rejudged; was %s",
                               json_has(previous, "verdict") ? cell_text(previous, "verdict")
                                                             : "a failure");
        else
            string_list_add(&cells, "");
    }
    output_table_to(stream, &cells, COUNT_OF(headings));
}
