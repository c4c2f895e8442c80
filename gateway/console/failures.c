/* `failures`: what was reported as failed. People get a line for each submission, since the Server
 * delivers a job that keeps failing several times. */
#include <inttypes.h>

#include "gateway/console/cells.h"
#include "gateway/console/output.h"
#include "gateway/console/visit.h"

static bool needs_rejudge(json_object *failure)
{
    return !cell_flag(failure, "judgedSince") && !cell_flag(failure, "heldAgain");
}

static const char *fate_of(json_object *failure)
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
        string_list_add(&cells, fate_of(failure));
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
    return visit_show(arguments, (struct view){.kind = VIEW_FAILURES}, print_failures);
}
