/* An output that is longer than one answer comes a window at a time, each from another run of the
 * program. The first of those runs is the one that counts, and its digest proves that the windows
 * add up to what it wrote. */
#include "adapters/shared/report_reader.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "adapters/shared/build_end.h"
#include "adapters/shared/piece_digest.h"
#include "adapters/shared/stream.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"

#define BASE64URL_DIGITS TEXT_ALPHANUMERIC "-_"
#define STEP_DIGITS (4 * 4096)
#define MAX_BYTES_BESIDE_REPORT MIB
#define LARGEST_NUMBER (INT64_C(1) << 48) /* far above any size or time, and safe to scale */

struct report_reader {
    FILE *file;
    struct launch *launch;
    struct error *error;
    struct record record; /* the current one */
    enum outcome failure; /* what it means if reading fails */
};

static const enum run_status statuses[ENDING_COUNT] = {
    [ENDING_EXITED] = RUN_EXITED,
    [ENDING_SIGNALLED] = RUN_SIGNALLED,
    [ENDING_MEMORY_LIMIT] = RUN_MEMORY_LIMIT,
    [ENDING_CPU_LIMIT] = RUN_CPU_LIMIT,
    [ENDING_WALL_LIMIT] = RUN_WALL_LIMIT,
    [ENDING_IDLE_LIMIT] = RUN_IDLE_LIMIT,
    [ENDING_OUTPUT_LIMIT] = RUN_OUTPUT_LIMIT,
};

/* Stops before the first byte that is no digit. A report that is damaged fails at its seal. */
static void decode_report(FILE *answer, FILE *report)
{
    char digits[STEP_DIGITS + 1];
    uint8_t bytes[STEP_DIGITS];
    size_t got, count, length;

    do {
        got = fread(digits, 1, STEP_DIGITS, answer);
        digits[got] = '\0';
        count = strspn(digits, BASE64URL_DIGITS);
        if (sodium_base642bin(bytes, sizeof bytes, digits, count, NULL, &length, NULL,
                              sodium_base64_VARIANT_URLSAFE_NO_PADDING) == 0)
            fwrite(bytes, 1, length, report);
    } while (count == STEP_DIGITS);
    fseeko(answer, -(off_t)(got - count), SEEK_CUR);
}

static bool take_apart(FILE *answer, FILE *report, struct buffer *rest, struct error *error)
{
    for (int byte, before = EOF; (byte = getc(answer)) != EOF; before = byte) {
        if (rest->length == MAX_BYTES_BESIDE_REPORT)
            return error_set(error, "the answer is long, and is not the launcher's report");
        buffer_add(rest, &(char){(char)byte}, 1);
        if (before == '"' && byte == WIRE_REPORT_MARK)
            decode_report(answer, report);
    }
    return true;
}

/* Removes `answer_path` and opens a new file there, so that a large answer is not on disk three
 * times over. `*old` is the removed one. */
static FILE *replace_answer(struct launch *launch, FILE **old)
{
    *old = stream_open(launch->answer_path, "re", &launch->error);
    if (!*old)
        return NULL;
    file_remove(launch->answer_path);
    FILE *file = stream_open(launch->answer_path, "w+e", &launch->error);

    if (!file)
        fclose(*old);
    return file;
}

bool report_extract(struct launch *launch, struct buffer *rest)
{
    FILE *answer, *report = replace_answer(launch, &answer);

    if (!report)
        return false;
    bool ok = take_apart(answer, report, rest, &launch->error);

    fclose(answer);
    return stream_close(report, ok, &launch->error);
}

static bool out_of_place(const struct report_reader *reader)
{
    return error_set(reader->error, "the launcher's report has a record that is out of place");
}

static struct run_result result_of(const struct record *record)
{
    return (struct run_result){.status = statuses[record->ending],
                               .exit_code = record->ending == ENDING_EXITED ? (int)record->code : 0,
                               .signal = record->ending == ENDING_SIGNALLED ? (int)record->code : 0,
                               .time_ms = record->time_ms,
                               .memory_bytes = record->memory_bytes};
}

/* Writes the bytes that follow the record to a file. `mode` is fopen()'s. */
static bool save_bytes(const struct report_reader *reader, const char *path, const char *mode)
{
    FILE *to = stream_open(path, mode, reader->error);

    if (!to)
        return false;
    bool ok = stream_part(reader->file, reader->record.length, stream_to_file, to, reader->error);
    return stream_close(to, ok, reader->error);
}

static bool read_damage(const struct report_reader *reader)
{
    struct launch *launch = reader->launch;

    if ((uint64_t)reader->record.code >= launch->piece_count)
        return out_of_place(reader);
    launch->pieces[reader->record.code].is_damaged = true;
    launch->has_damage = true;
    return true;
}

static bool read_build(const struct report_reader *reader)
{
    struct launch *launch = reader->launch;
    struct buffer raw = {0};

    if (reader->record.length > BUILD_LOG_BYTES || launch->build_log || launch->has_program)
        return out_of_place(reader);
    bool ok =
        stream_part(reader->file, reader->record.length, stream_to_buffer, &raw, reader->error);
    char *messages = text_clean(buffer_text(&raw), raw.length, BUILD_LOG_BYTES);
    struct build_end end = {.result = result_of(&reader->record),
                            .program_bytes = reader->record.whole_bytes,
                            .messages = messages,
                            .source_name = launch->toolchain.source_name,
                            .shown_path = launch->toolchain.shown_path};

    ok = ok && build_end_judge(&end, &launch->is_refused, &launch->build_log, reader->error);
    free(messages);
    buffer_clear(&raw);
    if (ok && launch->is_refused && launch->compiles)
        return error_set(reader->error, "a source that had compiled did not compile again");
    launch->compiles = !launch->is_refused;
    return ok;
}

static bool read_program(const struct report_reader *reader)
{
    struct launch *launch = reader->launch;

    if (!launch->build_log || launch->has_program)
        return out_of_place(reader);
    launch->has_program = true;
    return save_bytes(reader, launch->program_path, "we");
}

/* A run that hit a limit has failed whatever it wrote, so its first window will do. */
static bool keep_first_window(struct report_reader *reader, const char *path)
{
    const struct record *run = &reader->launch->first_window;

    if (run->ending == ENDING_EXITED || run->ending == ENDING_SIGNALLED) {
        reader->failure = OUTCOME_UNFIT;
        return error_set(reader->error,
                         "the judge cannot carry an output of %" PRId64 " bytes: over %" PRId64
                         " MiB, the program must write the same when it is run again",
                         run->whole_bytes, WIRE_WINDOW_BYTES / MIB);
    }
    log_warning("a judge carried only the first %" PRId64 " MiB of the %" PRId64
                " bytes that a run wrote before it hit a limit",
                WIRE_WINDOW_BYTES / MIB, run->whole_bytes);
    return truncate(path, WIRE_WINDOW_BYTES) == 0 ||
           error_errno(reader->error, "cannot shorten %s", path);
}

static bool check_joined_windows(struct report_reader *reader, const char *path)
{
    const struct record *run = &reader->launch->first_window;
    uint8_t digest[WIRE_DIGEST_BYTES];

    /* A later run may have got further before its limit. */
    if (truncate(path, run->whole_bytes) != 0)
        return error_errno(reader->error, "cannot shorten %s", path);
    if (!piece_digest(&(struct cached_piece){.path = path, .length = run->whole_bytes}, digest,
                      reader->error))
        return false;
    return memcmp(digest, run->whole_digest, sizeof digest) == 0 || keep_first_window(reader, path);
}

static bool read_run(struct report_reader *reader)
{
    struct launch *launch = reader->launch;
    struct launch_run *run = &launch->runs[launch->runs_done];
    bool is_first_window = launch->fetched_bytes == 0;

    if (!launch->compiles || launch->runs_done >= launch->runs_end)
        return out_of_place(reader);
    if (is_first_window)
        launch->first_window = reader->record;
    if (!save_bytes(reader, run->output_path, is_first_window ? "we" : "ae"))
        return false;
    launch->fetched_bytes += reader->record.length;
    if (launch->fetched_bytes < launch->first_window.whole_bytes &&
        reader->record.length == WIRE_WINDOW_BYTES)
        return true;
    if (!is_first_window && !check_joined_windows(reader, run->output_path))
        return false;
    run->result = result_of(&launch->first_window);
    launch->runs_done++;
    launch->fetched_bytes = 0;
    return true;
}

/* In this machine's byte order. False if it is cut off or out of range. */
static bool take_next_record(FILE *report, struct record *record)
{
    int64_t *numbers[] = {&record->kind,       &record->length,  &record->ending,
                          &record->code,       &record->time_ms, &record->memory_bytes,
                          &record->whole_bytes};

    if (fread(record, sizeof *record, 1, report) != 1)
        return false;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        *numbers[i] = (int64_t)le64toh((uint64_t)*numbers[i]);
        if (*numbers[i] < 0 || *numbers[i] > LARGEST_NUMBER)
            return false;
    }
    return record->ending < ENDING_COUNT &&
           (record->kind == RECORD_DAMAGED || record->code <= UINT8_MAX);
}

static bool read_record(struct report_reader *reader)
{
    if (!take_next_record(reader->file, &reader->record))
        return out_of_place(reader);
    switch (reader->record.kind) {
    case RECORD_DAMAGED:
        return read_damage(reader);
    case RECORD_BUILD:
        return read_build(reader);
    case RECORD_RUN:
        return read_run(reader);
    case RECORD_PROGRAM:
        return read_program(reader);
    default:
        return out_of_place(reader);
    }
}

/* Whether the first `sealed_bytes` are followed by their digest. If so, it rewinds the file. */
static bool check_seal(struct launch *launch, FILE *report, int64_t sealed_bytes)
{
    uint8_t due[WIRE_DIGEST_BYTES], found[WIRE_DIGEST_BYTES];
    crypto_generichash_state hash;

    crypto_generichash_init(&hash, launch->key, sizeof launch->key, sizeof due);
    bool is_read = stream_part(report, sealed_bytes, stream_to_hash, &hash, &launch->error);

    crypto_generichash_final(&hash, due, sizeof due);
    return (is_read && fread(found, sizeof found, 1, report) == 1 &&
            sodium_memcmp(due, found, sizeof due) == 0 && fseeko(report, 0, SEEK_SET) == 0) ||
           error_set(&launch->error, "the launcher's report is cut off or was tampered with");
}

/* Leaves `*report` at the start of the records in the clear. */
static bool decipher(struct launch *launch, FILE **report, int64_t sealed_bytes)
{
    FILE *sealed, *records = replace_answer(launch, &sealed);
    struct stream_cipher cipher = {.key = launch->key, .sink = stream_to_file, .context = records};

    if (!records)
        return false;
    bool ok = stream_part(sealed, sealed_bytes, stream_through_cipher, &cipher, &launch->error);

    fclose(sealed);
    fclose(*report);
    *report = records;
    return ok && (fseeko(records, 0, SEEK_SET) == 0 ||
                  error_errno(&launch->error, "cannot write in the work folder"));
}

enum outcome report_read(struct launch *launch, bool is_enciphered)
{
    int64_t sealed_bytes = file_size(launch->answer_path) - WIRE_DIGEST_BYTES;
    struct report_reader reader = {.file = stream_open(launch->answer_path, "re", &launch->error),
                                   .launch = launch,
                                   .error = &launch->error,
                                   .failure = OUTCOME_FAILED};

    if (!reader.file)
        return OUTCOME_FAILED;
    bool ok = check_seal(launch, reader.file, sealed_bytes) &&
              (!is_enciphered || decipher(launch, &reader.file, sealed_bytes));

    while (ok && !launch->is_refused && ftello(reader.file) < sealed_bytes)
        ok = read_record(&reader);
    fclose(reader.file);
    file_remove(launch->answer_path);
    return ok ? OUTCOME_DONE : reader.failure;
}
