#include "adapters/judge0/submission.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "adapters/judge0/api.h"
#include "adapters/shared/stream.h"
#include "adapters/shared/zip_writer.h"
#include "protocol/base/file.h"
#include "protocol/base/json.h"
#include "protocol/base/text.h"

struct judge0_submission *judge0_submission_new(const char *parent, struct error *error)
{
    char *folder = file_make_unique_folder(parent, "judge0", error);

    if (!folder)
        return NULL;
    struct judge0_submission *submission = xcalloc(1, sizeof *submission);
    *submission = (struct judge0_submission){.holders = 1,
                                             .folder = folder,
                                             .request_path = xasprintf("%s/request.json", folder),
                                             .answer_path = xasprintf("%s/answer.json", folder),
                                             .stdout_path = xasprintf("%s/stdout", folder)};
    return submission;
}

struct judge0_submission *judge0_submission_hold(struct judge0_submission *submission)
{
    submission->holders++;
    return submission;
}

static void request_clear(struct judge0_request *request)
{
    free(request->stdin_path);
    free(request->source_path);
    free(request->compiler_options);
    free(request->compile_script);
    free(request->run_script);
    string_list_clear(&request->file_names);
    string_list_clear(&request->file_paths);
}

void judge0_submission_release(void *held)
{
    struct judge0_submission *submission = held;

    if (!submission || --submission->holders > 0)
        return;
    request_clear(&submission->request);
    free(submission->report.compile_output);
    free(submission->report.message);
    free(submission->report.stderr_start);
    free(submission->folder);
    free(submission->request_path);
    free(submission->answer_path);
    free(submission->stdout_path);
    free(submission);
}

static struct zip_member script_member(const char *name, const char *script)
{
    return (struct zip_member){name, .bytes = script, .length = strlen(script)};
}

/* Judge0 allows two seconds for unpacking, and ignores a failure. The scripts go last, so that if
 * they run, all is there. */
static bool write_archive(const struct judge0_request *request, const char *path,
                          struct error *error)
{
    size_t count = request->file_names.count;
    struct zip_member *members = xcalloc(count + 2, sizeof *members);

    for (size_t i = 0; i < count; i++)
        members[i] =
            (struct zip_member){request->file_names.items[i], .path = request->file_paths.items[i]};
    members[count++] = script_member("compile", request->compile_script);
    members[count++] = script_member("run", request->run_script);
    bool ok = zip_writer_write(path, members, count, error);

    free(members);
    return ok;
}

/* An operator can change every default, so none is relied on. */
static json_object *new_settings(const struct judge0_request *request)
{
    const struct judge0_limits *limits = &request->limits;
    json_object *settings = json_new_object();

    json_set_int(settings, "language_id", request->language_id);
    json_set_string(settings, "compiler_options", request->compiler_options);
    json_set_number(settings, "cpu_time_limit", (double)limits->cpu_ms / SECOND_MS);
    json_set_number(settings, "cpu_extra_time", (double)limits->extra_ms / SECOND_MS);
    json_set_number(settings, "wall_time_limit", (double)limits->wall_ms / SECOND_MS);
    json_set_int(settings, "memory_limit", limits->memory_kib);
    json_set_int(settings, "stack_limit", limits->stack_kib);
    json_set_int(settings, "max_file_size", limits->file_kib);
    json_set_int(settings, "max_processes_and_or_threads", limits->processes);
    json_set_int(settings, "number_of_runs", 1);
    json_set_bool(settings, "enable_per_process_and_thread_time_limit", false);
    json_set_bool(settings, "enable_per_process_and_thread_memory_limit", false);
    json_set_bool(settings, "redirect_stderr_to_stdout", false);
    json_set_bool(settings, "enable_network", false);
    return settings;
}

static bool write_member(FILE *body, const char *name, const char *path, struct error *error)
{
    if (!path)
        return true;
    fprintf(body, "\"%s\":\"", name);
    bool ok = stream_part_of(path, 0, file_size(path), stream_to_base64, body, error);
    fputs("\",", body);
    return ok;
}

static bool write_body(const struct judge0_submission *submission, const char *archive_path,
                       struct error *error)
{
    const struct judge0_request *request = &submission->request;
    FILE *body = stream_open(submission->request_path, "we", error);

    if (!body)
        return false;
    json_object *settings = new_settings(request);
    fputc('{', body);
    bool ok = write_member(body, "source_code", request->source_path, error) &&
              write_member(body, "additional_files", archive_path, error) &&
              write_member(body, "stdin", request->stdin_path, error);
    fputs(json_print(settings) + 1, body); /* after its own opening brace */
    json_object_put(settings);
    return stream_close(body, ok, error);
}

static void write_request(void *payload)
{
    struct judge0_submission *submission = payload;
    char *archive =
        submission->request.run_script ? xasprintf("%s/files.zip", submission->folder) : NULL;

    submission->ok =
        (!archive || write_archive(&submission->request, archive, &submission->error)) &&
        write_body(submission, archive, &submission->error);
    free(archive);
}

const struct work_type judge0_request_write = {write_request, judge0_submission_release};

/* An answer may be too large to parse in memory, but nearly all of it is four strings of base64.
 * Those are decoded as they go by, and the rest is parsed as usual. */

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
    TEXT_COUNT
};

/* One of those strings. */
struct judge0_text {
    const char *opening;
    FILE *file; /* takes all of it, if there is one */
    struct buffer start;
    int64_t bytes;
};

struct judge0_splitter {
    struct judge0_text texts[TEXT_COUNT];
    struct buffer rest;          /* without those strings' contents, and without white space */
    struct judge0_text *current; /* NULL outside them */
    bool escaped;
    char digits[4 * 4096];
    size_t digit_count;
};

static bool decode_digits(struct judge0_splitter *splitter, struct error *error)
{
    struct judge0_text *text = splitter->current;
    uint8_t bytes[sizeof splitter->digits];
    size_t length;

    if (sodium_base642bin(bytes, sizeof bytes, splitter->digits, splitter->digit_count, NULL,
                          &length, NULL, sodium_base64_VARIANT_ORIGINAL) != 0)
        return error_set(error, "a text is not base64");
    splitter->digit_count = 0;
    text->bytes += (int64_t)length;
    if (text->file)
        return stream_to_file(text->file, (const char *)bytes, length, error);
    if (text->start.length <= BUILD_LOG_BYTES)
        buffer_add(&text->start, bytes, length);
    return true;
}

static bool add_to_rest(struct judge0_splitter *splitter, char byte, struct error *error)
{
    struct buffer *rest = &splitter->rest;

    if (!isspace((unsigned char)byte))
        buffer_add(rest, &byte, 1);
    for (size_t i = 0; byte == '"' && i < TEXT_COUNT; i++) {
        size_t length = strlen(splitter->texts[i].opening);

        if (rest->length >= length &&
            text_equal(rest->data + rest->length - length, splitter->texts[i].opening))
            splitter->current = &splitter->texts[i];
    }
    return rest->length <= JUDGE0_SMALL_ANSWER_BYTES || error_set(error, "it is too long");
}

static bool add_to_text(struct judge0_splitter *splitter, char byte, struct error *error)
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
    struct judge0_splitter *splitter = context;

    for (size_t i = 0; i < length; i++)
        if (!(splitter->current ? add_to_text : add_to_rest)(splitter, bytes[i], error))
            return false;
    return true;
}

static char *text_of(const struct judge0_text *text, size_t limit)
{
    return text_clean(buffer_text(&text->start), text->start.length, limit);
}

static bool read_byte(json_object *fields, const char *name, int *byte)
{
    int64_t value = 0;

    if (json_has(fields, name) && !json_member_int(fields, name, &value))
        return false;
    *byte = (int)(value & UINT8_MAX);
    return value == *byte;
}

/* Empty output is null. Output that is left out must not pass for that. */
static bool has_output(json_object *fields)
{
    json_object *output;

    return json_object_object_get_ex(fields, "stdout", &output) &&
           (!output || json_object_is_type(output, json_type_string));
}

static bool read_run(json_object *fields, struct judge0_report *report, struct error *error)
{
    if (!has_output(fields) || !read_byte(fields, "exit_code", &report->exit_code) ||
        !read_byte(fields, "exit_signal", &report->signal) ||
        !judge0_member_ms(fields, "time", &report->time_ms) ||
        !judge0_member_ms(fields, "wall_time", &report->wall_ms) ||
        !json_member_int(fields, "memory", &report->memory_kib) || report->memory_kib < 0)
        return error_set(error, "it lacks the run's output, exit code, time or memory");

    bool died = report->exit_code != 0 || report->signal != 0;
    if (report->status != JUDGE0_TIME_LIMIT && died == (report->status == JUDGE0_EXITED_WITH_ZERO))
        return error_set(error, "its status and its exit code disagree");
    return true;
}

static bool read_status(json_object *fields, struct judge0_report *report, struct error *error)
{
    if (!json_member_int(fields, "status_id", &report->status))
        return error_set(error, "it has no status");
    if (text_equal(report->message, SANDBOX_INTERRUPTED))
        return error_set(error, "its sandbox was interrupted");
    if (report->status == JUDGE0_NOT_COMPILED)
        return true;
    if (report->status == JUDGE0_EXITED_WITH_ZERO || report->status == JUDGE0_TIME_LIMIT ||
        (report->status >= JUDGE0_FIRST_DEATH && report->status <= JUDGE0_LAST_DEATH))
        return read_run(fields, report, error);
    return error_set(error, "it has status %" PRId64 "%s: %s", report->status,
                     report->status == JUDGE0_INTERNAL_ERROR ? CGROUP_HINT : "",
                     *report->message ? report->message : "no reason was given");
}

static bool read_report(const struct judge0_splitter *splitter, struct judge0_report *report,
                        struct error *error)
{
    const struct judge0_text *texts = splitter->texts;
    json_object *answer = json_parse(buffer_text(&splitter->rest), splitter->rest.length, error);

    *report =
        (struct judge0_report){.compile_output = text_of(&texts[COMPILE_OUTPUT], BUILD_LOG_BYTES),
                               .message = text_of(&texts[MESSAGE], EXCERPT_BYTES),
                               .stderr_start = text_of(&texts[STDERR], EXCERPT_BYTES),
                               .stdout_bytes = texts[STDOUT].bytes,
                               .stderr_bytes = texts[STDERR].bytes};
    bool ok = answer && read_status(judge0_submission_in(answer), report, error);
    json_object_put(answer);
    return ok;
}

static void read_answer(void *payload)
{
    struct judge0_submission *submission = payload;
    struct error *error = &submission->error;
    FILE *output = stream_open(submission->stdout_path, "we", error);
    struct judge0_splitter splitter = {
        .texts = {[STDOUT] = {"\"stdout\":\"", .file = output},
                  [STDERR] = {.opening = "\"stderr\":\""},
                  [COMPILE_OUTPUT] = {.opening = "\"compile_output\":\""},
                  [MESSAGE] = {.opening = "\"message\":\""}}};

    submission->ok =
        output &&
        stream_close(output, file_stream(submission->answer_path, split, &splitter, error),
                     error) &&
        read_report(&splitter, &submission->report, error);
    if (!submission->ok)
        error_prefix(error, "Judge0's result");
    for (size_t i = 0; i < TEXT_COUNT; i++)
        buffer_clear(&splitter.texts[i].start);
    buffer_clear(&splitter.rest);
}

json_object *judge0_submission_in(json_object *answer)
{
    json_object *batch = json_member(answer, "submissions", json_type_array);

    return batch ? json_object_array_get_idx(batch, 0) : answer;
}

const struct work_type judge0_answer_read = {read_answer, judge0_submission_release};
