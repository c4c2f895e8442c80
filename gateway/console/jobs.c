/* `jobs`: the jobs in flight, or the whole story of one. */
#include <inttypes.h>

#include "gateway/console/cells.h"
#include "gateway/console/output.h"
#include "gateway/console/visit.h"

static void print_jobs(json_object *view)
{
    static const char *const headings[] = {"JOB",     "SUBMISSION", "LANGUAGE", "STATE",
                                           "BACKEND", "ATTEMPTS",   "AGE"};
    size_t count = cell_count(view, "jobs");
    struct string_list cells = {0};

    if (!count) {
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
    output_table(&cells, COUNT_OF(headings));
    if (cell_number(view, "heldJobs") > (int64_t)count)
        output_line("These are the oldest %zu of %" PRId64 ".", count,
                    cell_number(view, "heldJobs"));
}

static void print_heading(json_object *history)
{
    const char *language = cell_text(history, "language");
    int64_t ended_at = cell_number(history, "endedAt");

    output_line("Job         %s", cell_text(history, "jobId"));
    output_line("Submission  %s: %s%s%s", cell_text(history, "submissionId"),
                cell_text(history, "problemType"), *language ? ", " : "", language);
    if (ended_at)
        output_line("State       %s, after %s", cell_text(history, "state"),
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

static void print_stories(json_object *view)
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

    return id ? visit_show(arguments, (struct view){.kind = VIEW_HISTORIES, .id = id},
                           print_stories)
              : visit_show(arguments, (struct view){.kind = VIEW_JOBS}, print_jobs);
}
