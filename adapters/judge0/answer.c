/* An answer may be too large to parse in memory, but nearly all of it is four strings of base64.
 * Those are decoded as they go by, and the rest is parsed as usual. */
#include "adapters/judge0/answer.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "adapters/judge0/api.h"
#include "adapters/judge0/parcel.h"
#include "adapters/shared/stream.h"
#include "protocol/base/json.h"
#include "protocol/base/text.h"

#define EXCERPT_BYTES 600

/* The message when the sandbox itself got a signal, which the status lays on the program. */
#define SANDBOX_INTERRUPTED "Interrupted"

/* Its sandbox cannot start on cgroup v2, and its message then names only a missing file. */
#define CGROUP_HINT \
    " (if every run has, its machine lacks cgroup v1: boot it with " \
    "systemd.unified_cgroup_hierarchy=0)"

enum {
    STDOUT,
    STDERR,
    COMPILE_OUTPUT,
    MESSAGE,
    STRAND_COUNT
};

/* One of those strings. */
struct strand {
    const char *opening;
    FILE *file; /* takes all of it, if there is one */
    struct buffer start;
    int64_t bytes;
};

struct splitter {
    struct strand strands[STRAND_COUNT];
    struct buffer rest;     /* without those strings' contents, and without white space */
    struct strand *current; /* NULL outside them */
    bool escaped;
    char digits[4 * 4096];
    size_t digit_count;
};

static bool decode_digits(struct splitter *splitter, struct error *error)
{
    struct strand *strand = splitter->current;
    uint8_t bytes[sizeof splitter->digits];
    size_t length;

    if (sodium_base642bin(bytes, sizeof bytes, splitter->digits, splitter->digit_count, NULL,
                          &length, NULL, sodium_base64_VARIANT_ORIGINAL) != 0)
        return error_set(error, "a text is not base64");
    splitter->digit_count = 0;
    strand->bytes += (int64_t)length;
    if (strand->file)
        return stream_to_file(strand->file, (const char *)bytes, length, error);
    if (strand->start.length <= BUILD_LOG_BYTES)
        buffer_add(&strand->start, bytes, length);
    return true;
}

static bool add_to_rest(struct splitter *splitter, char byte, struct error *error)
{
    struct buffer *rest = &splitter->rest;

    if (!isspace((unsigned char)byte))
        buffer_add(rest, &byte, 1);
    for (size_t i = 0; byte == '"' && i < STRAND_COUNT; i++) {
        size_t length = strlen(splitter->strands[i].opening);

        if (rest->length >= length &&
            text_equal(rest->data + rest->length - length, splitter->strands[i].opening))
            splitter->current = &splitter->strands[i];
    }
    return rest->length <= JUDGE0_SMALL_ANSWER_BYTES || error_set(error, "it is too long");
}

static bool add_to_strand(struct splitter *splitter, char byte, struct error *error)
{
    bool escaped = splitter->escaped;

    splitter->escaped = !escaped && byte == '\\';
    if (splitter->escaped || (escaped && byte == 'n')) /* Judge0 breaks base64 into lines */
        return true;
    if (!isascii(byte) || (escaped && byte != '/'))
        return error_set(error, "a text is not base64");
    if (byte == '"') {
        bool ok = decode_digits(splitter, error);

        splitter->current = NULL;
        buffer_add(&splitter->rest, &byte, 1);
        return ok;
    }
    splitter->digits[splitter->digit_count++] = byte;
    return splitter->digit_count < sizeof splitter->digits || decode_digits(splitter, error);
}

static bool split(void *context, const char *bytes, size_t length, struct error *error)
{
    struct splitter *splitter = context;

    for (size_t i = 0; i < length; i++)
        if (!(splitter->current ? add_to_strand : add_to_rest)(splitter, bytes[i], error))
            return false;
    return true;
}

static char *text_of(const struct strand *strand, size_t limit)
{
    return text_clean(buffer_text(&strand->start), strand->start.length, limit);
}

static bool read_byte(json_object *submission, const char *name, int *byte)
{
    int64_t value = 0;

    if (json_has(submission, name) && !json_member_int(submission, name, &value))
        return false;
    *byte = (int)(value & UINT8_MAX);
    return value == *byte;
}

/* Empty output is null. Output that is left out must not pass for that. */
static bool has_output(json_object *submission)
{
    json_object *output;

    return json_object_object_get_ex(submission, "stdout", &output) &&
           (!output || json_object_is_type(output, json_type_string));
}

static bool read_run(json_object *submission, struct report *report, struct error *error)
{
    if (!has_output(submission) || !read_byte(submission, "exit_code", &report->exit_code) ||
        !read_byte(submission, "exit_signal", &report->signal) ||
        !judge0_member_ms(submission, "time", &report->time_ms) ||
        !judge0_member_ms(submission, "wall_time", &report->wall_ms) ||
        !json_member_int(submission, "memory", &report->memory_kib) || report->memory_kib < 0)
        return error_set(error, "it lacks the run's output, exit code, time or memory");

    bool died = report->exit_code != 0 || report->signal != 0;
    if (report->status != JUDGE0_TIME_LIMIT && died == (report->status == JUDGE0_EXITED_WITH_ZERO))
        return error_set(error, "its status and its exit code disagree");
    return true;
}

static bool read_status(json_object *submission, struct report *report, struct error *error)
{
    if (!json_member_int(submission, "status_id", &report->status))
        return error_set(error, "it has no status");
    if (text_equal(report->message, SANDBOX_INTERRUPTED))
        return error_set(error, "its sandbox was interrupted");
    if (report->status == JUDGE0_NOT_COMPILED)
        return true;
    if (report->status == JUDGE0_EXITED_WITH_ZERO || report->status == JUDGE0_TIME_LIMIT ||
        (report->status >= JUDGE0_FIRST_DEATH && report->status <= JUDGE0_LAST_DEATH))
        return read_run(submission, report, error);
    return error_set(error, "it has status %" PRId64 "%s: %s", report->status,
                     report->status == JUDGE0_INTERNAL_ERROR ? CGROUP_HINT : "",
                     *report->message ? report->message : "no reason was given");
}

static bool read_report(const struct splitter *splitter, struct report *report, struct error *error)
{
    const struct strand *strands = splitter->strands;
    json_object *answer = json_parse(buffer_text(&splitter->rest), splitter->rest.length, error);

    *report = (struct report){.compile_output = text_of(&strands[COMPILE_OUTPUT], BUILD_LOG_BYTES),
                              .message = text_of(&strands[MESSAGE], EXCERPT_BYTES),
                              .stderr_start = text_of(&strands[STDERR], EXCERPT_BYTES),
                              .stdout_bytes = strands[STDOUT].bytes,
                              .stderr_bytes = strands[STDERR].bytes};
    bool ok = answer && read_status(judge0_submission_in(answer), report, error);
    json_object_put(answer);
    return ok;
}

static void read_answer(void *payload)
{
    struct parcel *parcel = payload;
    struct error *error = &parcel->error;
    FILE *output = stream_open(parcel->stdout_path, "we", error);
    struct splitter splitter = {.strands = {[STDOUT] = {"\"stdout\":\"", .file = output},
                                            [STDERR] = {.opening = "\"stderr\":\""},
                                            [COMPILE_OUTPUT] = {.opening = "\"compile_output\":\""},
                                            [MESSAGE] = {.opening = "\"message\":\""}}};

    parcel->ok =
        output &&
        stream_close(output, file_stream(parcel->answer_path, split, &splitter, error), error) &&
        read_report(&splitter, &parcel->report, error);
    if (!parcel->ok)
        error_prefix(error, "Judge0's result");
    for (size_t i = 0; i < STRAND_COUNT; i++)
        buffer_clear(&splitter.strands[i].start);
    buffer_clear(&splitter.rest);
}

json_object *judge0_submission_in(json_object *answer)
{
    json_object *batch = json_member(answer, "submissions", json_type_array);

    return batch ? json_object_array_get_idx(batch, 0) : answer;
}

const struct work_type judge0_answer_read = {read_answer, parcel_release};
