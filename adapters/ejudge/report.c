#include "adapters/ejudge/report.h"

#include <inttypes.h>

#include "adapters/ejudge/api.h"
#include "adapters/ejudge/report_formats.h"
#include "protocol/base/text.h"

#define REPORT_BSON_BYTES (128 * MIB)

#define REFUSAL_BYTES (64 * KIB)
#define SIGNAL_FILE_TOO_LARGE 25 /* on the judge's Linux */

enum visibility {
    VISIBILITY_FULL_IF_MARKED = 2,
    VISIBILITY_EXISTS = 4,
    VISIBILITY_HIDDEN = 5,
    VISIBILITY_ICPC = 6,
};

const char *const report_visibilities[] = {"normal", "full", "fullifmarked", "brief", "exists",
                                           "hidden", "icpc", "checker",      NULL};

struct report_parser {
    struct ejudge_report report;
    struct buffer held;     /* all of BSON or of a refusal, or too little to tell the format */
    struct xml_reader *xml; /* once it is known to be XML */
};

static bool is_hidden(int64_t visibility)
{
    return visibility == VISIBILITY_FULL_IF_MARKED || visibility == VISIBILITY_EXISTS ||
           visibility == VISIBILITY_HIDDEN || visibility == VISIBILITY_ICPC;
}

static struct scorecard_row make_row(const struct report_test *test)
{
    struct scorecard_row row = {.number = test->number,
                                .group = 1,
                                .reason = test->status->reason,
                                .skipped = test->status->kind == STATUS_SKIPPED,
                                .time_ms = test->time_ms,
                                .memory_bytes = test->resident_bytes > 0 ? test->resident_bytes
                                                                         : test->virtual_bytes,
                                .note = test->status->note};

    if (row.reason == REASON_RUNTIME_ERROR && test->signal == SIGNAL_FILE_TOO_LARGE)
        row.reason = REASON_OUTPUT_LIMIT;
    /* Where a valuer scores whole groups, a test's own figures need not be a share. */
    if (test->score >= 0 && test->score <= test->max_score) {
        row.score = (double)test->score;
        row.max_score = (double)test->max_score;
    }
    return row;
}

bool report_add_test(struct ejudge_report *report, const struct report_test *test,
                     struct error *error)
{
    const struct ejudge_status *status = test->status;

    if (test->number < 1)
        return error_set(error, "a test has no number");
    if (!status || (status->kind != STATUS_VERDICT && status->kind != STATUS_SKIPPED))
        return error_set(error, "test %" PRId64 " has a status that is no verdict", test->number);
    if (++report->test_count > SCORECARD_MAX_ROWS)
        return error_set(error, "it lists more than %d tests", SCORECARD_MAX_ROWS);

    struct scorecard_row row = make_row(test);
    if (!report->first_reason)
        report->first_reason = row.reason;
    if (is_hidden(test->visibility))
        return true;
    if (report->row_count % 256 == 0)
        report->rows = xreallocarray(report->rows, report->row_count + 256, sizeof row);
    report->rows[report->row_count++] = row;
    return true;
}

void report_add_compiler_output(struct ejudge_report *report, const char *bytes, size_t length)
{
    /* One byte too many, so that the log shows that it was cut. */
    size_t room = BUILD_LOG_BYTES + 1 - report->compiler_output.length;

    buffer_add(&report->compiler_output, bytes, MIN(length, room));
}

struct report_parser *report_parser_new(void)
{
    return xcalloc(1, sizeof(struct report_parser));
}

void report_parser_free(struct report_parser *parser)
{
    if (!parser)
        return;
    xml_reader_free(parser->xml);
    buffer_clear(&parser->held);
    buffer_clear(&parser->report.compiler_output);
    free(parser->report.rows);
    free(parser);
}

/* BSON starts with its length, whose high byte is lower than any in text. */
static bool is_bson(const struct buffer *start)
{
    return start->length >= 4 && (unsigned char)start->data[3] < '\t';
}

bool report_parser_feed(void *context, const char *bytes, size_t length, struct error *error)
{
    struct report_parser *parser = context;
    struct buffer *held = &parser->held;

    if (parser->xml)
        return xml_reader_feed(parser->xml, bytes, length, false, error);
    buffer_add(held, bytes, length);
    if (held->length < 4)
        return true;
    if (is_bson(held))
        return held->length <= REPORT_BSON_BYTES ||
               error_set(error, "it is over %" PRId64 " MiB", REPORT_BSON_BYTES / MIB);
    if (held->data[0] == '{')
        return held->length <= REFUSAL_BYTES || error_set(error, "it is neither XML nor BSON");
    parser->xml = xml_reader_new(&parser->report);
    return xml_reader_feed(parser->xml, held->data, held->length, false, error);
}

static bool explain_refusal(const struct buffer *body, struct error *error)
{
    json_object *document = json_parse(buffer_text(body), body->length, error);
    struct ejudge_reply reply = ejudge_reply_read(document);

    json_object_put(document);
    return error_set(error, "%s", *reply.symbol ? reply.error.text : "it is neither XML nor BSON");
}

const struct ejudge_report *report_parser_finish(struct report_parser *parser, struct error *error)
{
    bool read = parser->xml              ? xml_reader_feed(parser->xml, "", 0, true, error)
                : is_bson(&parser->held) ? report_read_bson(&parser->report, &parser->held, error)
                                         : explain_refusal(&parser->held, error);

    return read ? &parser->report : NULL;
}

bool grade_check(const struct ejudge_run *run, struct error *error)
{
    const struct ejudge_status *status = ejudge_status_by_code(run->status);

    if (status && (status->kind == STATUS_VERDICT || status->kind == STATUS_PARTIAL))
        return true;
    if (status && status->kind == STATUS_NO_VERDICT)
        return error_set(error, "%s (status %s)", status->note, status->letters);
    return error_set(error, "it has the unknown status %" PRId64, run->status);
}

static enum test_reason reason_of(const struct ejudge_status *status,
                                  const struct ejudge_report *report)
{
    /* Too much output has no status of its own. */
    bool flooded =
        status->reason == REASON_RUNTIME_ERROR && report->first_reason == REASON_OUTPUT_LIMIT;

    return status->kind == STATUS_PARTIAL || flooded ? report->first_reason : status->reason;
}

bool grade_run(const struct ejudge_run *run, const struct ejudge_report *report,
               struct result *result, struct error *error)
{
    if (!grade_check(run, error))
        return false;
    if (*report->uuid && *run->uuid && !text_equal(report->uuid, run->uuid))
        return error_set(error, "the report is another run's");

    const struct ejudge_status *status = ejudge_status_by_code(run->status);
    const struct buffer *output = &report->compiler_output;
    bool passed = status->kind == STATUS_VERDICT && status->reason == REASON_NONE;
    bool has_points = report->max_score > 0;
    double max_score = has_points ? (double)report->max_score : 1;

    if ((int64_t)report->test_count < report->stated_count)
        return error_set(error, "its report lists %zu of its %" PRId64 " tests", report->test_count,
                         report->stated_count);
    if (passed && report->test_count == 0)
        return error_set(error, "it passed without a single test");
    if (has_points && run->score < 0 && status->kind == STATUS_PARTIAL)
        return error_set(error, "it is partly right, and has no score");

    char *log = output->length ? text_clean(output->data, output->length, BUILD_LOG_BYTES) : NULL;
    struct scorecard card = {.reason = reason_of(status, report),
                             .score = has_points && run->score >= 0 ? (double)run->score
                                      : passed                      ? max_score
                                                                    : 0,
                             .max_score = max_score,
                             .time_ms = -1,
                             .limits.time_ms = report->time_limit_ms,
                             .compiler_log = log,
                             .rows = report->rows,
                             .row_count = report->row_count};
    bool graded = scorecard_conclude(&card, result, error);

    free(log);
    return graded;
}
