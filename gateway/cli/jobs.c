/* `jobs` shows the jobs in flight or the whole history of one, and `failures` those that failed. */
#include <inttypes.h>

#include "gateway/cli/console.h"
#include "gateway/cli/output.h"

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

/* `failures`: what was reported as failed. People get a line for each submission, since the Server
 * delivers a job that keeps failing several times. */

static bool needs_rejudge(json_object *failure)
{
    return !cell_flag(failure, "judgedSince") && !cell_flag(failure, "heldAgain");
}

static const char *status_of(json_object *failure)
{
    if (needs_rejudge(failure))
        return "needs a rejudge";
    return cell_flag(failure, "judgedSince") ? "judged" : "being judged";
}

/* The last failure of each submission, in their order, with the number of them as `times`. */
static json_object *latest_by_submission(json_object *view)
{
    json_object *latest = json_new_object();

    for (size_t i = 0; i < cell_count(view, "failures"); i++) {
        json_object *failure = cell_item(view, "failures", i);
        const char *submission = cell_text(failure, "submissionId");
        json_object *earlier = json_member(latest, submission, json_type_object);

        json_set_int(failure, "times", cell_number(earlier, "times") + 1);
        json_object_object_del(latest, submission);
        json_set(latest, submission, json_object_get(failure));
    }
    return latest;
}

static void print_failures(json_object *view)
{
    static const char *const headings[] = {"LAST FAILED", "SUBMISSION", "TIMES",
                                           "BACKEND",     "NOW",        "REASON"};
    struct string_list cells = {0};
    int open = 0;

    if (!cell_count(view, "failures")) {
        output_line("No failure is on record.");
        return;
    }
    json_object *latest = latest_by_submission(view);
    cells_add(&cells, headings, COUNT_OF(headings));
    json_object_object_foreach (latest, submission, failure) {
        string_list_add(&cells, clock_format(cell_number(failure, "at")).text);
        string_list_add(&cells, submission);
        string_list_printf(&cells, "%" PRId64, cell_number(failure, "times"));
        string_list_add(&cells, cell_text(failure, "backend"));
        string_list_add(&cells, status_of(failure));
        string_list_add(&cells, cell_text(failure, "reason"));
        open += needs_rejudge(failure);
    }
    output_table(&cells, COUNT_OF(headings));
    output_line("%s", "");
    output_line("Submissions that need a rejudge: %d of %d", open,
                json_object_object_length(latest));
    json_object_put(latest);
}

enum exit_status command_failures(const struct arguments *arguments)
{
    return console_show(arguments, (struct view){.kind = VIEW_FAILURES}, print_failures);
}
