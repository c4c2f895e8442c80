/* `jobs` shows the jobs in flight or the whole history of one, and `failures` those that failed. */
#include <inttypes.h>

#include "gateway/cli/console.h"
#include "gateway/cli/output.h"
#include "gateway/cli/selection.h"

static void print_jobs(json_object *view)
{
    static const char *const headings[] = {"JOB",     "SUBMISSION", "LANGUAGE", "STATE",
                                           "BACKEND", "ATTEMPTS",   "AGE"};
    size_t count = cell_count(view, "jobs");
    struct string_list cells = {0};

    if (!count && !cell_count(view, "trials")) {
        output_line("No job is held.");
        return;
    }
    cells_add(&cells, headings, COUNT_OF(headings));
    for (size_t i = 0; i < count; i++) {
        json_object *job = cell_item(view, "jobs", i);

        string_list_add(&cells, cell_text(job, "jobId"));
        string_list_add(&cells, cell_text(job, "submissionId"));
        string_list_add(&cells, cell_text(job, "language"));
        string_list_add(&cells, cell_text(job, "state"));
        string_list_add(&cells, cell_text(job, "backend"));
        string_list_printf(&cells, "%" PRId64, cell_number(job, "attempts"));
        string_list_add(&cells, cell_age(job, "claimedAt").text);
    }
    for (size_t i = 0; i < cell_count(view, "trials"); i++) {
        json_object *trial = cell_item(view, "trials", i);
        const char *row[] = {cell_text(trial, "trialId"), "(a trial)", "",
                             cell_text(trial, "state"),   "",          ""};

        cells_add(&cells, row, COUNT_OF(row));
        string_list_add(&cells, cell_age(trial, "claimedAt").text);
    }
    output_table(&cells, COUNT_OF(headings));
    if (cell_number(view, "heldJobs") > (int64_t)count)
        output_line("These are the oldest %zu of %" PRId64 ".", count,
                    cell_number(view, "heldJobs"));
}

static void print_evidence(json_object *evidence)
{
    if (json_has(evidence, "sourceSha256"))
        output_line("Source      SHA-256 %s", cell_text(evidence, "sourceSha256"));
    if (json_has(evidence, "packageSha256"))
        output_line("Package     SHA-256 %s", cell_text(evidence, "packageSha256"));
    if (json_has(evidence, "problemVersionId"))
        output_line("Problem     version %s", cell_text(evidence, "problemVersionId"));
}

static void print_heading(json_object *history)
{
    const char *language = cell_text(history, "language");
    int64_t ended_at = cell_number(history, "endedAt");

    output_line("Job         %s", cell_text(history, "jobId"));
    output_line("Submission  %s: %s%s%s", cell_text(history, "submissionId"),
                cell_text(history, "problemType"), *language ? ", " : "", language);
    print_evidence(json_member(history, "evidence", json_type_object));
    if (ended_at)
        output_line("State       %s%s, after %s", cell_text(history, "state"),
                    cell_flag(history, "requeued") ? " and requeued by the Server" : "",
                    clock_format_duration(ended_at - cell_number(history, "claimedAt")).text);
    else
        output_line("State       %s, held for %s by gateway %s", cell_text(history, "state"),
                    cell_age(history, "claimedAt").text, cell_text(history, "owner"));
}

static void add_facts(struct string_list *cells, json_object *facts)
{
    static const char *const indent[] = {"", "", ""};

    if (!facts)
        return;
    json_object_object_foreach (facts, name, value) {
        cells_add(cells, indent, COUNT_OF(indent));
        string_list_printf(cells, "  %s: %s", name, json_print(value));
    }
}

static void print_steps(json_object *history)
{
    static const char *const headings[] = {"TIME", "STATE", "BACKEND", "NOTE"};
    struct string_list cells = {0};

    cells_add(&cells, headings, COUNT_OF(headings));
    for (size_t i = 0; i < cell_count(history, "steps"); i++) {
        json_object *step = cell_item(history, "steps", i);

        string_list_add(&cells, clock_format(cell_number(step, "at")).text);
        string_list_add(&cells, cell_text(step, "state"));
        string_list_add(&cells, cell_text(step, "backend"));
        string_list_add(&cells, cell_text(step, "note"));
        add_facts(&cells, json_member(step, "facts", json_type_object));
    }
    output_table(&cells, COUNT_OF(headings));
}

static void print_histories(json_object *view)
{
    for (size_t i = 0; i < cell_count(view, "stories"); i++) {
        json_object *history = cell_item(view, "stories", i);

        if (i > 0)
            output_line("%s", "");
        print_heading(history);
        output_line("%s", "");
        print_steps(history);
    }
}

enum exit_status command_jobs(const struct arguments *arguments)
{
    const char *id = arguments->operands[0];

    return id ? console_show(arguments, (struct view){.kind = VIEW_HISTORIES, .id = id},
                             print_histories)
              : console_show(arguments, (struct view){.kind = VIEW_JOBS}, print_jobs);
}

/* `failures`: people get a line for each submission, since the Server delivers a job that keeps
 * failing several times. Programs also get each report. */

static void print_causes(json_object *view)
{
    for (size_t i = 0; i < cell_count(view, "causes"); i++) {
        json_object *cause = cell_item(view, "causes", i);

        output_line("%" PRId64 " to rejudge after: %s", cell_number(cause, "count"),
                    cell_text(cause, "reason"));
        output_line("    %s", cell_text(cause, "command"));
    }
    if (cell_flag(view, "moreCauses"))
        output_line("The rest have other causes.");
}

static void print_failures(json_object *view)
{
    static const char *const headings[] = {"LAST FAILED", "SUBMISSION", "TIMES",
                                           "BACKEND",     "NOW",        "REASON"};
    size_t count = cell_count(view, "submissions");
    struct string_list cells = {0};

    if (!count) {
        output_line("No failure is on record.");
        console_note_gaps(view, output_line);
        return;
    }
    cells_add(&cells, headings, COUNT_OF(headings));
    for (size_t i = 0; i < count; i++) {
        json_object *result = cell_item(view, "submissions", i);
        json_object *failure = json_member(result, "failure", json_type_object);

        string_list_add(&cells, clock_format(cell_number(failure, "at")).text);
        string_list_add(&cells, cell_text(result, "submissionId"));
        string_list_printf(&cells, "%" PRId64, cell_number(failure, "times"));
        string_list_add(&cells, cell_text(failure, "backend"));
        string_list_add(&cells, result_fate(result));
        string_list_add(&cells, cell_text(failure, "reason"));
    }
    output_table(&cells, COUNT_OF(headings));
    output_line("%s", "");
    print_causes(view);
    console_note_gaps(view, output_line);
    output_line("Submissions that need a rejudge: %" PRId64 " of %zu",
                cell_number(view, "needRejudge"), count);
}

static bool add_reports(struct console *console, struct view view, json_object *document)
{
    view.kind = VIEW_FAILURES;
    json_object *reports = console_view(console, &view);

    json_set(document, "failures",
             json_object_get(json_member(reports, "failures", json_type_array)));
    json_set(document, "reportsKeptSince",
             json_object_get(json_member(reports, "keptSince", json_type_int)));
    json_object_put(reports);
    return reports != NULL;
}

enum exit_status command_failures(const struct arguments *arguments)
{
    struct view view = {.kind = VIEW_FAILED};
    struct console console;

    if (!console_apply_filters(arguments, &view) || !console_open(&console, arguments))
        return EXIT_USAGE;
    json_object *document = console_view(&console, &view);
    enum exit_status status = EXIT_DONE;

    if (!document || (arguments->json && !add_reports(&console, view, document)))
        status = console_print_error(&console);
    else if (arguments->json)
        output_json(json_object_get(document));
    else
        print_failures(document);
    json_object_put(document);
    console_close(&console);
    return status;
}
