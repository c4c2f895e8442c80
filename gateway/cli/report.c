/* `report`: one page about a stretch of time, for the organiser of an exam. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "gateway/cli/console.h"
#include "gateway/cli/html.h"
#include "gateway/cli/output.h"
#include "gateway/cli/selection.h"
#include "gateway/redis/figures.h"
#include "gateway/redis/finding_list.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

#define USUAL_RANGE_MS DAY_MS
#define MAX_ROWS 1000 /* of submissions in one table */

extern const char report_style[];

/* Some submissions, and how many there are in all. */
struct report_rows {
    struct string_list cells;
    int64_t count;
};

struct report {
    struct console console;
    struct view range;
    struct buffer page;

    json_object *figures;
    json_object *total; /* of those */
    json_object *by_backend;
    json_object *journal;
    json_object *failed;
    json_object *results; /* less the submissions, which take_result() sorts into the next two */
    struct report_rows overruled;
    struct report_rows rejudged;
    int64_t changed; /* of the rejudged */
};

static struct time_text duration_in(json_object *object, const char *name)
{
    return json_has(object, name) ? clock_format_duration(cell_number(object, name))
                                  : (struct time_text){"-"};
}

static void add_count(struct string_list *cells, json_object *object, const char *name)
{
    string_list_printf(cells, "%" PRId64, cell_number(object, name));
}

/* Reading. */

static void add_verdict(struct string_list *cells, json_object *result)
{
    double score = 0;

    if (json_has(result, "verdict") && json_member_number(result, "score", &score))
        string_list_printf(cells, "%s, %g", cell_text(result, "verdict"), score);
    else
        string_list_add(cells, "not judged");
}

static const char *const overruled_headings[] = {"Time", "Submission", "Tests", "Result"};
static const char *const rejudged_headings[] = {"Time", "Submission", "Before", "Now"};

static bool begin_row(struct report_rows *rows, json_object *result)
{
    if (rows->count++ >= MAX_ROWS)
        return false;
    string_list_add(&rows->cells, html_time(cell_number(result, "endedAt")).text);
    string_list_add(&rows->cells, cell_text(result, "submissionId"));
    return true;
}

static void take_result(void *context, json_object *result)
{
    struct report *report = context;
    json_object *previous = json_member(result, "previous", json_type_object);

    if (cell_number(result, "overruled") && begin_row(&report->overruled, result)) {
        add_count(&report->overruled.cells, result, "overruled");
        add_verdict(&report->overruled.cells, result);
    }
    /* One that had failed is listed among the failures. */
    if (!json_has(previous, "verdict"))
        return;
    report->changed += result_has_changed(previous, result);
    if (begin_row(&report->rejudged, result)) {
        add_verdict(&report->rejudged.cells, previous);
        add_verdict(&report->rejudged.cells, result);
    }
}

static json_object *read_view(struct report *report, struct view view)
{
    view.since_ms = report->range.since_ms;
    view.until_ms = report->range.until_ms;
    view.awaits_index = true;
    return console_view(&report->console, &view);
}

static bool read_backends(struct report *report)
{
    for (size_t i = 0; i < cell_count(report->figures, "backends"); i++) {
        const char *name = json_object_get_string(cell_item(report->figures, "backends", i));
        json_object *figures =
            read_view(report, (struct view){.kind = VIEW_FIGURES, .filter.backend = name});

        if (!figures)
            return false;
        if (cell_count(figures, "points"))
            json_set(report->by_backend, name,
                     json_object_get(json_member(figures, "total", json_type_object)));
        json_object_put(figures);
    }
    return true;
}

static bool read_all(struct report *report)
{
    struct view results = {.kind = VIEW_RESULTS, .take_result = take_result, .context = report};

    cells_add(&report->overruled.cells, overruled_headings, COUNT_OF(overruled_headings));
    cells_add(&report->rejudged.cells, rejudged_headings, COUNT_OF(rejudged_headings));
    report->by_backend = json_new_object();
    report->figures = read_view(report, (struct view){.kind = VIEW_FIGURES});
    report->total = json_member(report->figures, "total", json_type_object);
    report->journal = read_view(report, (struct view){.kind = VIEW_JOURNAL});
    report->failed = read_view(report, (struct view){.kind = VIEW_FAILED, .limit = MAX_ROWS});
    report->results = read_view(report, results);
    return report->figures && report->journal && report->failed && report->results &&
           read_backends(report);
}

/* Writing. */

static void write_gaps(struct report *report, json_object *document)
{
    if (json_has(document, "keptSince"))
        html_element(&report->page, "p", "This is complete only since %s. Older records are gone.",
                     html_time(cell_number(document, "keptSince")).text);
    if (json_has(document, "warning"))
        html_element(&report->page, "p", "%s", cell_text(document, "warning"));
}

static void write_summary(struct report *report)
{
    struct buffer *page = &report->page;
    json_object *total = report->total;
    int64_t range_ms = report->range.until_ms - report->range.since_ms;
    int64_t unwatched_ms = range_ms - cell_number(total, "spanMs");

    html_element(page, "h2", "In short");
    buffer_add_text(page, "<ul>\n");
    html_element(page, "li", "Verdicts delivered: %" PRId64 ".", cell_number(total, "delivered"));
    if (cell_number(total, "delivered"))
        html_element(
            page, "li",
            "From claim to verdict, half took at most %s, 95%% at most %s, and the longest "
            "%s.",
            duration_in(total, "totalMedianMs").text, duration_in(total, "totalP95Ms").text,
            duration_in(total, "longestMs").text);
    if (cell_number(total, "fullMs"))
        html_element(
            page, "li",
            "The pool was full for %s in all. Submissions may then have been queued on the "
            "Server, and their wait there is in no figure here.",
            duration_in(total, "fullMs").text);
    else
        html_element(page, "li", "The pool was never full.");
    if (report->rejudged.count)
        html_element(page, "li",
                     "Submissions rejudged: %" PRId64 ". Results that changed: %" PRId64 ".",
                     report->rejudged.count, report->changed);
    html_element(page, "li", "Submissions that failed and still need a rejudge: %" PRId64 ".",
                 cell_number(report->failed, "needRejudge"));
    if (unwatched_ms > MAX(MINUTE_MS, range_ms / 50))
        html_element(page, "li",
                     "There are no figures for %s of this time, as when no gateway was running.",
                     clock_format_duration(unwatched_ms).text);
    buffer_add_text(page, "</ul>\n");
}

static void write_verdicts(struct report *report)
{
    json_object *verdicts = json_member(report->total, "verdicts", json_type_object);
    struct string_list cells = {0};

    if (!verdicts)
        return;
    cells_add(&cells, (const char *[]){"Verdict", "Delivered"}, 2);
    json_object_object_foreach (verdicts, verdict, count) {
        string_list_add(&cells, verdict);
        string_list_add(&cells, json_object_get_string(count));
    }
    html_table(&report->page, &cells, 2, NULL);
}

static void write_load(struct report *report)
{
    static const struct html_plot throughput = {
        "Throughput", {"delivered", "failed"}, {"verdicts a minute", "failures"}, PLOT_PER_MINUTE};
    static const struct html_plot slots = {
        "Slots", {"busySlots", "usableSlots"}, {"in use", "usable"}, PLOT_AMOUNT};
    static const char *const headings[] = {"Backend",   "Verdicts",        "Failed attempts",
                                           "Overruled", "Judging, median", "Judging, 95%"};
    struct string_list cells = {0};

    html_element(&report->page, "h2", "Load");
    html_plot(&report->page, &throughput, report->figures);
    html_plot(&report->page, &slots, report->figures);
    cells_add(&cells, headings, COUNT_OF(headings));
    json_object_object_foreach (report->by_backend, name, total) {
        string_list_add(&cells, name);
        add_count(&cells, total, "delivered");
        add_count(&cells, total, "failedAttempts");
        add_count(&cells, total, "overruled");
        string_list_add(&cells, duration_in(total, "judgeMedianMs").text);
        string_list_add(&cells, duration_in(total, "judgeP95Ms").text);
    }
    html_table(&report->page, &cells, COUNT_OF(headings), "No backend had any work.");
    write_verdicts(report);
}

static void write_waits(struct report *report)
{
    static const struct html_plot plots[] = {
        {"From claim to verdict",
         {"totalMedianMs", "totalP95Ms"},
         {"median", "95%"},
         PLOT_DURATION},
        {"Of that, waiting", {"waitMedianMs", "waitP95Ms"}, {"median", "95%"}, PLOT_DURATION},
    };
    struct string_list cells = {0};

    html_element(&report->page, "h2", "Waits");
    html_element(&report->page, "p",
                 "These times start when the gateway claims a job. The Server does not tell a "
                 "Runner how long a submission was queued before that.");
    for (size_t i = 0; i < COUNT_OF(plots); i++)
        html_plot(&report->page, &plots[i], report->figures);
    cells_add(&cells, (const char *[]){"Where the time went", "On average"}, 2);
    for (const struct time_use *use = time_uses; use->field; use++) {
        int64_t ms = cell_number(report->total, use->field);

        if (!ms)
            continue;
        string_list_add(&cells, use->name);
        string_list_add(&cells,
                        clock_format_duration(ms / cell_number(report->total, "delivered")).text);
    }
    html_table(&report->page, &cells, 2, NULL);
}

/* Outages. Each has an event for its start and one for its end, unless that is outside the range.
 */

static bool is_outage(json_object *event)
{
    enum finding_kind kind = finding_read(event).kind;

    if (!text_equal(cell_text(event, "event"), "finding"))
        return text_equal(cell_text(event, "event"), "backend");
    return kind != FINDING_TAGS && kind != FINDING_RESTART;
}

static json_object *begin_down(json_object *event, bool is_end)
{
    json_object *outage = json_new_object();
    char *what = xasprintf("%s was down%s%s", cell_text(event, "backend"), is_end ? "" : ": ",
                           cell_text(event, "reason"));

    json_set_string(outage, "what", what);
    if (!is_end)
        json_set_int(outage, "beganAt", cell_number(event, "at"));
    free(what);
    return outage;
}

/* A finding's last words have its whole duration or count. */
static void describe_finding(json_object *outage, json_object *event)
{
    const char *reason = cell_text(event, "reason");
    char *what = xasprintf("%.*s", finding_headline_length(reason), reason);

    json_set_string(outage, "what", what);
    if (!json_has(outage, "beganAt"))
        json_set_int(outage, "beganAt", cell_number(event, "beganAt"));
    free(what);
}

static json_object *list_outages(json_object *journal)
{
    json_object *outages = json_new_array(), *open = json_new_object();

    for (size_t i = 0; i < cell_count(journal, "events"); i++) {
        json_object *event = cell_item(journal, "events", i);
        bool is_finding = !json_has(event, "backend");
        const char *state = cell_text(event, "state");
        bool is_end = is_finding ? text_equal(state, "over") : !text_equal(state, "down");

        if (!is_outage(event))
            continue;
        char *key = xasprintf("%s:%s%s", cell_text(event, "kind"), cell_text(event, "subject"),
                              cell_text(event, "backend"));
        json_object *outage = json_member(open, key, json_type_object);

        if (!outage) {
            outage = is_finding ? json_new_object() : begin_down(event, is_end);
            json_append(outages, outage);
            json_set(open, key, json_object_get(outage));
        }
        if (is_finding)
            describe_finding(outage, event);
        if (is_end) {
            json_set_int(outage, "endedAt",
                         is_finding ? cell_number(event, "beganAt") + cell_number(event, "lastedMs")
                                    : cell_number(event, "at"));
            json_object_object_del(open, key);
        }
        free(key);
    }
    json_object_put(open);
    return outages;
}

static void write_outages(struct report *report)
{
    static const char *const headings[] = {"From", "To", "For", "What"};
    json_object *outages = list_outages(report->journal);
    struct string_list cells = {0};

    html_element(&report->page, "h2", "Outages");
    cells_add(&cells, headings, COUNT_OF(headings));
    for (size_t i = 0; i < json_object_array_length(outages); i++) {
        json_object *outage = json_object_array_get_idx(outages, i);
        int64_t began = cell_number(outage, "beganAt"), ended = cell_number(outage, "endedAt");

        string_list_add(&cells, began ? html_time(began).text : "earlier");
        string_list_add(&cells, ended ? html_time(ended).text : "no end on record");
        string_list_add(&cells,
                        began && ended ? clock_format_duration(MAX(ended - began, 0)).text : "-");
        string_list_add(&cells, cell_text(outage, "what"));
    }
    html_table(&report->page, &cells, COUNT_OF(headings), "No outage began or ended in this time.");
    write_gaps(report, report->journal);
    json_object_put(outages);
}

static void write_rows(struct report *report, struct report_rows *rows, const char *empty)
{
    html_table(&report->page, &rows->cells, COUNT_OF(overruled_headings), empty);
    if (rows->count > MAX_ROWS)
        html_element(&report->page, "p", "These are the latest %d of %" PRId64 ".", MAX_ROWS,
                     rows->count);
    write_gaps(report, report->results);
}

static void write_changed_results(struct report *report)
{
    int64_t unlisted = cell_number(report->total, "overruled") - report->overruled.count;

    html_element(&report->page, "h2", "Overruled results");
    if (report->overruled.count)
        html_element(&report->page, "p",
                     "A test of each of these was run again, and had another outcome. Only the "
                     "later one was reported.");
    write_rows(report, &report->overruled,
               unlisted > 0 ? NULL : "No test had another outcome when it was run again.");
    if (unlisted > 0)
        html_element(&report->page, "p",
                     "Overruled results that are not listed: %" PRId64
                     ". Each has been rejudged or "
                     "erased since, or is just outside this time.",
                     unlisted);
    html_element(&report->page, "h2", "Rejudged submissions");
    write_rows(report, &report->rejudged, "No submission with a verdict was judged again.");
}

static void add_remedy(struct string_list *cells, json_object *row, json_object *failure)
{
    const char *now = cell_text(failure, "now");
    json_object *dismissed = json_member(failure, "dismissed", json_type_object);

    if (text_equal(now, "judged"))
        string_list_printf(cells, "judged again: %s", cell_text(row, "verdict"));
    else if (text_equal(now, "dismissed"))
        string_list_printf(cells, "dismissed by %s", cell_text(dismissed, "by"));
    else
        string_list_add(cells,
                        text_equal(now, "needsRejudge") ? "needs a rejudge" : "being judged");
}

static void write_failures(struct report *report)
{
    static const char *const headings[] = {"Time", "Submission", "Now", "Reason"};
    json_object *failed = report->failed;
    struct string_list cells = {0};

    html_element(&report->page, "h2", "Failures");
    for (size_t i = 0; i < cell_count(failed, "causes"); i++) {
        json_object *cause = cell_item(failed, "causes", i);

        html_element(&report->page, "p", "Still to be rejudged: %" PRId64 ". The cause: %s",
                     cell_number(cause, "count"), cell_text(cause, "reason"));
    }
    cells_add(&cells, headings, COUNT_OF(headings));
    for (size_t i = 0; i < cell_count(failed, "submissions"); i++) {
        json_object *row = cell_item(failed, "submissions", i);
        json_object *failure = json_member(row, "failure", json_type_object);

        string_list_add(&cells, html_time(cell_number(failure, "at")).text);
        string_list_add(&cells, cell_text(row, "submissionId"));
        add_remedy(&cells, row, failure);
        string_list_add(&cells, cell_text(failure, "reason"));
    }
    html_table(&report->page, &cells, COUNT_OF(headings), "No submission failed.");
    if (cell_flag(failed, "more"))
        html_element(&report->page, "p", "These are the first %d; aj-gateway failures lists all.",
                     MAX_ROWS);
    write_gaps(report, failed);
}

static void write_orders(struct report *report)
{
    static const char *const headings[] = {"Time", "Who", "Command"};
    struct string_list cells = {0};

    html_element(&report->page, "h2", "What the operators did");
    cells_add(&cells, headings, COUNT_OF(headings));
    for (size_t i = 0; i < cell_count(report->journal, "events"); i++) {
        json_object *event = cell_item(report->journal, "events", i);
        const char *reason = cell_text(event, "reason");

        if (!text_equal(cell_text(event, "event"), "order"))
            continue;
        string_list_add(&cells, html_time(cell_number(event, "at")).text);
        string_list_add(&cells, cell_text(event, "by"));
        string_list_printf(&cells, "%s %s%s%s", cell_text(event, "action"),
                           cell_text(event, "target"), *reason ? ": " : "", reason);
    }
    html_table(&report->page, &cells, COUNT_OF(headings), "No command was given.");
}

static void write_page(struct report *report)
{
    struct buffer *page = &report->page;
    time_t until = report->range.until_ms / SECOND_MS;
    struct tm fields = {.tm_zone = "local time"};

    localtime_r(&until, &fields);
    buffer_printf(page,
                  "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" "
                  "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                  "<title>Judging report</title>\n<style>\n%s</style>\n",
                  report_style);
    html_element(page, "h1", "Judging report");
    html_element(page, "p", "From %s to %s (%s), by aj-gateway " AJ_VERSION ".",
                 html_time(report->range.since_ms).text, html_time(report->range.until_ms).text,
                 fields.tm_zone);
    write_summary(report);
    write_load(report);
    write_waits(report);
    write_outages(report);
    write_changed_results(report);
    write_failures(report);
    write_orders(report);
    buffer_add_text(page, "</html>\n");
}

static bool put_out(struct report *report, const char *path)
{
    if (path)
        return file_write(path, report->page.data, report->page.length, &report->console.error);
    fputs(buffer_text(&report->page), stdout);
    return true;
}

static void report_clear(struct report *report)
{
    string_list_clear(&report->overruled.cells);
    string_list_clear(&report->rejudged.cells);
    json_object_put(report->figures);
    json_object_put(report->by_backend);
    json_object_put(report->journal);
    json_object_put(report->failed);
    json_object_put(report->results);
    buffer_clear(&report->page);
    console_close(&report->console);
}

enum exit_status command_report(const struct arguments *arguments)
{
    struct report report = {0};
    struct view *range = &report.range;
    int64_t now = clock_wall_ms();

    if (!console_apply_filters(arguments, range) || !console_open(&report.console, arguments))
        return EXIT_USAGE;
    range->until_ms = range->until_ms ? MIN(range->until_ms, now) : now;
    range->since_ms = arguments->since ? range->since_ms : range->until_ms - USUAL_RANGE_MS;
    range->since_ms = MAX(MIN(range->since_ms, range->until_ms), 1);

    bool is_read = read_all(&report);
    if (is_read)
        write_page(&report);
    enum exit_status status = is_read && put_out(&report, arguments->output)
                                  ? EXIT_DONE
                                  : console_print_error(&report.console);
    report_clear(&report);
    return status;
}
