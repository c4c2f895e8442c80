#include "adapters/dmoj/transcript.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "adapters/dmoj/frame.h"
#include "adapters/formats/hosting.h"
#include "protocol/base/text.h"
#include "protocol/problem/language.h"

#define ESCAPE '\x1b'
#define MAX_FIGURE 1e9 /* of seconds, KiB or points */
#define STATUS_SKIPPED 32
#define TIMED_OUT "compiler timed out (> +([0-9]) seconds)"

/* Every failure sets the last bit too, so the first match counts. */
static const struct {
    int64_t bit;
    enum test_reason reason;
} failures[] = {
    {4, REASON_TIME_LIMIT},    {8, REASON_MEMORY_LIMIT},   {64, REASON_OUTPUT_LIMIT},
    {2, REASON_RUNTIME_ERROR}, {16, REASON_RUNTIME_ERROR}, {1, REASON_WRONG_ANSWER},
};

/* Of a colour, which a letter ends, or of a link, which a bell or the next escape ends. */
static size_t escape_length(const char *at)
{
    size_t length = 2;

    if (at[1] == '[')
        length += strspn(at + length, "0123456789;:?");
    else if (at[1] == ']')
        length += strcspn(at + length, "\a\x1b\n");
    else
        return at[1] == '\\' ? 2 : 1;
    return length + (at[length] != '\0' && at[length] != ESCAPE && at[length] != '\n');
}

/* Compilers there write to a terminal. */
static void strip_terminal_codes(char *text)
{
    char *kept = text;

    for (const char *at = text; *at; at += *at == ESCAPE ? escape_length(at) : 1)
        if (*at != ESCAPE && *at != '\r')
            *kept++ = *at;
    *kept = '\0';
}

static bool take_log(struct transcript *transcript, json_object *packet, struct error *error)
{
    free(transcript->compiler_log);
    transcript->compiler_log = json_member_text(packet, "log", BUILD_LOG_BYTES);
    if (!transcript->compiler_log)
        return error_set(error, "it sent a compiler's message without a log");
    strip_terminal_codes(transcript->compiler_log);
    return true;
}

static bool take_refusal(struct transcript *transcript, json_object *packet, struct error *error)
{
    return take_log(transcript, packet, error) &&
           (!text_is_blank(transcript->compiler_log) ||
            error_set(error, "its compiler failed without a message"));
}

static bool check_whole(struct transcript *transcript, json_object *packet, struct error *error)
{
    (void)transcript;
    return !json_object_get_boolean(json_object_object_get(packet, "pretested")) ||
           error_set(error, "it runs only the pretests");
}

static bool read_status(int64_t status, struct scorecard_row *row)
{
    row->skipped = status == STATUS_SKIPPED;
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        if ((status & failures[i].bit) && !row->reason)
            row->reason = failures[i].reason;
        status &= ~failures[i].bit;
    }
    return row->skipped || status == 0;
}

static bool read_figure(json_object *test, const char *name, double *value, struct error *error)
{
    return (json_member_number(test, name, value) && *value >= 0 && *value <= MAX_FIGURE) ||
           error_set(error, "\"%s\" is missing or out of range", name);
}

/* `feedback` is what a DMOJ site shows to anyone. The output could give a secret test away. */
static char *read_note(json_object *test, enum test_reason reason)
{
    char *feedback = json_member_text(test, "feedback", NOTE_BYTES);
    const char *usual = test_reason_note(reason);
    char *note = NULL;

    if (feedback)
        strip_terminal_codes(feedback);
    if (feedback && !text_is_blank(feedback)) {
        const char *line = feedback + strspn(feedback, "\n");

        note = xasprintf("%s%s%.*s", usual, *usual ? ": " : "", (int)strcspn(line, "\n"), line);
    }
    free(feedback);
    return note;
}

/* `row` has its number already. */
static bool read_case(json_object *test, struct scorecard_row *row, struct error *error)
{
    int64_t position, status;
    double seconds, kibibytes;

    if (!json_member_int(test, "position", &position) || position != row->number)
        return error_set(error, "it is missing, or out of order");
    if (!json_member_int(test, "status", &status))
        return error_set(error, "it has no status");
    if (!read_status(status, row))
        return error_set(error, "the status %" PRId64 " is an internal error, or unknown", status);
    if (!read_figure(test, "time", &seconds, error) ||
        !read_figure(test, "memory", &kibibytes, error) ||
        !read_figure(test, "points", &row->score, error) ||
        !read_figure(test, "total-points", &row->max_score, error))
        return false;
    if (row->score > row->max_score)
        return error_set(error, "it has %g points of %g", row->score, row->max_score);
    row->time_ms = (int64_t)ceil(seconds * SECOND_MS);
    row->memory_bytes = (int64_t)kibibytes * KIB;
    row->note = read_note(test, row->reason);
    return true;
}

/* Each case of a batch comes with the whole batch's points, and the worst one counts. The rows then
 * share them, so that the table adds up to the score. A lone case is a batch of one. */
static void close_group(struct transcript *transcript)
{
    struct scorecard_row *rows = transcript->rows;
    size_t first = transcript->batch_start, end = transcript->row_count;
    double score = MAX_FIGURE, max_score = 0;

    if (first == end)
        return;
    for (size_t i = first; i < end; i++) {
        score = fmin(score, rows[i].score);
        max_score = fmax(max_score, rows[i].max_score);
    }
    transcript->groups++;
    for (size_t i = first; i < end; i++) {
        rows[i].group = transcript->groups;
        rows[i].score = round(100 * score / (double)(end - first)) / 100;
        rows[i].max_score = round(100 * max_score / (double)(end - first)) / 100;
    }
    transcript->score += score;
    transcript->max_score += max_score;
    transcript->batch_start = end;
}

static void take_report(struct transcript *transcript, json_object *test)
{
    const char *text = json_member_string(test, "extended-feedback");

    if (text && strlen(text) <= HOSTING_REPORT_BYTES &&
        strncmp(text, HOSTING_REPORT_MARK, strlen(HOSTING_REPORT_MARK)) == 0)
        string_list_add(&transcript->reports, text);
}

static bool take_cases(struct transcript *transcript, json_object *packet, struct error *error)
{
    json_object *cases = json_member(packet, "cases", json_type_array);

    if (!cases)
        return error_set(error, "it sent results without cases");
    size_t count = json_object_array_length(cases);

    if (transcript->row_count + count > SCORECARD_MAX_ROWS)
        return error_set(error, "it sent more than %d cases", SCORECARD_MAX_ROWS);
    transcript->rows = xreallocarray(transcript->rows, transcript->row_count + count + 1,
                                     sizeof *transcript->rows);
    for (size_t i = 0; i < count; i++) {
        struct scorecard_row row = {.number = (int64_t)transcript->row_count + 1};

        if (!read_case(json_object_array_get_idx(cases, i), &row, error))
            return error_prefix(error, "case %" PRId64, row.number);
        transcript->rows[transcript->row_count++] = row;
        take_report(transcript, json_object_array_get_idx(cases, i));
        if (transcript->stage != STAGE_IN_BATCH)
            close_group(transcript);
    }
    return true;
}

static bool end_batch(struct transcript *transcript, json_object *packet, struct error *error)
{
    (void)packet;
    (void)error;
    close_group(transcript);
    return true;
}

/* The message is a Python traceback, whose end says the most. */
static bool explain_internal_error(json_object *packet, struct error *error)
{
    char *message = json_member_text(packet, "message", MIB);
    const char *cause = "no message";
    char *place = NULL;
    bool in_frames = true;

    for (char *line = message ? strtok_r(message, "\r\n", &place) : NULL; line;
         line = strtok_r(NULL, "\r\n", &place)) {
        if (in_frames && *line != ' ')
            cause = line;
        in_frames =
            *line == ' ' ? in_frames : text_equal(line, "Traceback (most recent call last):");
    }
    error_write(error, "internal error: %.500s", cause);
    free(message);
    return false;
}

static const struct move {
    const char *packet;
    enum transcript_stage from, to;
    bool (*take)(struct transcript *transcript, json_object *packet, struct error *error);
} moves[] = {
    {"compile-message", STAGE_COMPILING, STAGE_COMPILING, take_log},
    {"compile-error", STAGE_COMPILING, STAGE_NOT_COMPILED, take_refusal},
    {"grading-begin", STAGE_COMPILING, STAGE_GRADING, check_whole},
    {"test-case-status", STAGE_GRADING, STAGE_GRADING, take_cases},
    {"batch-begin", STAGE_GRADING, STAGE_IN_BATCH, NULL},
    {"test-case-status", STAGE_IN_BATCH, STAGE_IN_BATCH, take_cases},
    {"batch-end", STAGE_IN_BATCH, STAGE_GRADING, end_batch},
    {"grading-end", STAGE_GRADING, STAGE_GRADED, NULL},
};

bool transcript_add(struct transcript *transcript, json_object *packet, struct error *error)
{
    const char *misplaced = NULL;

    if (packet_is(packet, "internal-error")) {
        transcript->stage = STAGE_GIVEN_UP;
        return explain_internal_error(packet, error);
    }
    if (packet_is(packet, "submission-terminated")) {
        transcript->stage = STAGE_GIVEN_UP;
        return error_set(error, "it stopped the submission unasked");
    }
    for (const struct move *move = moves; move < moves + COUNT_OF(moves); move++) {
        if (!packet_is(packet, move->packet))
            continue;
        if (move->from == transcript->stage) {
            transcript->stage = move->to;
            return !move->take || move->take(transcript, packet, error);
        }
        misplaced = move->packet;
    }
    return !misplaced || error_set(error, "it sent %s out of turn", misplaced);
}

bool transcript_has_ended(const struct transcript *transcript)
{
    return transcript->stage >= STAGE_NOT_COMPILED;
}

/* The judge puts this sentence in place of all that the compiler said. */
bool transcript_compiler_timed_out(const struct transcript *transcript)
{
    return transcript->stage == STAGE_NOT_COMPILED &&
           fnmatch(TIMED_OUT, transcript->compiler_log, FNM_EXTMATCH) == 0;
}

/* The first failure names the verdict, as on the official Runner. */
static bool find_reason(const struct transcript *transcript, enum test_reason *reason,
                        struct error *error)
{
    *reason = transcript->stage == STAGE_NOT_COMPILED ? REASON_COMPILATION_ERROR : REASON_NONE;
    for (size_t i = 0; i < transcript->row_count && !*reason; i++) {
        if (transcript->rows[i].skipped)
            return error_set(error, "it skipped case %zu, although none had failed", i + 1);
        *reason = transcript->rows[i].reason;
    }
    return *reason || transcript->row_count || error_set(error, "it ran no test cases");
}

static char *make_log(const struct transcript *transcript, const char *remark)
{
    return xasprintf("%s%s", remark ? remark : "",
                     transcript->compiler_log ? transcript->compiler_log : "");
}

bool transcript_conclude(const struct transcript *transcript, struct run_limits limits,
                         const char *remark, struct result *result, struct error *error)
{
    struct scorecard card = {.score = transcript->score,
                             .max_score = transcript->max_score,
                             .time_ms = -1,
                             .limits = limits,
                             .rows = transcript->rows,
                             .row_count = transcript->row_count};

    if (!find_reason(transcript, &card.reason, error))
        return false;
    if (card.max_score == 0 && card.reason) /* nothing ran, or no case is worth anything */
        card.max_score = 1;
    char *log = make_log(transcript, remark);

    card.compiler_log = text_is_blank(log) ? NULL : log;
    bool ok = scorecard_conclude(&card, result, error);

    free(log);
    return ok;
}

static bool read_ending(json_object *report, struct run_result *run)
{
    static const struct {
        const char *word;
        enum run_status status;
    } endings[] = {{NULL, RUN_EXITED},
                   {"memory", RUN_MEMORY_LIMIT},
                   {"output", RUN_OUTPUT_LIMIT},
                   {"cpu", RUN_CPU_LIMIT},
                   {"wall", RUN_WALL_LIMIT}};
    int64_t code;

    if (!json_member_int(report, "exitCode", &code) || code < 0 || code > UINT8_MAX ||
        !json_member_int(report, "timeMs", &run->time_ms) || run->time_ms < 0 ||
        !json_member_int(report, "memoryBytes", &run->memory_bytes) || run->memory_bytes < 0)
        return false;
    run->exit_code = (int)code;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        run->status = endings[i].status;
        if (text_equal(json_member_string(report, "stopped"), endings[i].word))
            return true;
    }
    return false;
}

static json_object *read_hosted_run(void *context, size_t test, struct run_result *run,
                                    struct error *error)
{
    const struct string_list *reports = context;
    json_object *report = test < reports->count ? hosting_parse_report(reports->items[test]) : NULL;

    if (json_has(report, "broken") || read_ending(report, run))
        return report;
    json_object_put(report);
    error_write(error, "it has no report of a run");
    return NULL;
}

bool transcript_conclude_hosted(const struct transcript *transcript, const char *remark,
                                struct ticket *ticket, struct error *error)
{
    struct string_list reports = transcript->reports;
    char *log = make_log(transcript, remark);
    bool ok = true;

    if (transcript->stage == STAGE_NOT_COMPILED)
        standard_io_compile_error(ticket->read.package, ticket->read.language, log,
                                  &ticket->result);
    else
        ok = hosting_conclude(ticket, log, read_hosted_run, &reports, error);
    free(log);
    return ok;
}

void transcript_clear(struct transcript *transcript)
{
    for (size_t i = 0; i < transcript->row_count; i++)
        free((char *)transcript->rows[i].note);
    free(transcript->rows);
    string_list_clear(&transcript->reports);
    free(transcript->compiler_log);
    *transcript = (struct transcript){0};
}
