/* An output that is longer than one answer comes a window at a time, each from another run of the
 * program. The first of those runs is the one that counts, and its digest proves that the windows
 * add up to what it wrote. */
#include "adapters/jobe/report.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "adapters/shared/stream.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"

static const enum run_status statuses[ENDING_COUNT] = {
    [ENDING_EXITED] = RUN_EXITED,
    [ENDING_SIGNALLED] = RUN_SIGNALLED,
    [ENDING_MEMORY_LIMIT] = RUN_MEMORY_LIMIT,
    [ENDING_CPU_LIMIT] = RUN_CPU_LIMIT,
    [ENDING_WALL_LIMIT] = RUN_WALL_LIMIT,
    [ENDING_IDLE_LIMIT] = RUN_IDLE_LIMIT,
    [ENDING_OUTPUT_LIMIT] = RUN_OUTPUT_LIMIT,
};

struct reader {
    FILE *file;
    struct batch *batch;
    struct error *error;
    struct record record;
    enum outcome failure; /* what it means if reading fails */
};

static bool check_seal(const struct reader *reader, int64_t sealed_bytes)
{
    uint8_t due[WIRE_DIGEST_BYTES], found[WIRE_DIGEST_BYTES];
    crypto_generichash_state hash;

    crypto_generichash_init(&hash, reader->batch->key, WIRE_KEY_BYTES, sizeof due);
    if (!stream_part(reader->file, sealed_bytes, stream_to_hash, &hash, reader->error))
        return false;
    crypto_generichash_final(&hash, due, sizeof due);
    if (fread(found, sizeof found, 1, reader->file) != 1 ||
        sodium_memcmp(due, found, sizeof due) != 0)
        return error_set(reader->error, "the launcher's report is cut off or was tampered with");
    return fseeko(reader->file, 0, SEEK_SET) == 0 ||
           error_errno(reader->error, "cannot read the report");
}

static bool out_of_place(const struct reader *reader)
{
    return error_set(reader->error, "the launcher's report has a record that is out of place");
}

static bool save_bytes(const struct reader *reader, const char *path, const char *mode)
{
    FILE *to = stream_open(path, mode, reader->error);

    if (!to)
        return false;
    bool ok = stream_part(reader->file, reader->record.length, stream_to_file, to, reader->error);
    return stream_close(to, ok, reader->error);
}

static bool read_damage(const struct reader *reader)
{
    struct batch *batch = reader->batch;

    if ((uint64_t)reader->record.code >= batch->piece_count)
        return out_of_place(reader);
    batch->pieces[reader->record.code].damaged = true;
    batch->has_damage = true;
    return true;
}

static struct run_result result_of(const struct record *record)
{
    return (struct run_result){.status = statuses[record->ending],
                               .exit_code = record->ending == ENDING_EXITED ? (int)record->code : 0,
                               .signal = record->ending == ENDING_SIGNALLED ? (int)record->code : 0,
                               .time_ms = record->time_ms,
                               .memory_bytes = record->memory_bytes};
}

static bool read_build(const struct reader *reader)
{
    struct batch *batch = reader->batch;
    struct buffer raw = {0};

    if (reader->record.length > BUILD_LOG_BYTES || batch->compile_log)
        return out_of_place(reader);
    bool ok =
        stream_part(reader->file, reader->record.length, stream_to_buffer, &raw, reader->error);
    char *messages = text_clean(raw.data, raw.length, BUILD_LOG_BYTES);
    struct build_end end = {result_of(&reader->record), reader->record.whole_bytes, messages};

    ok = ok && toolchain_judge_build(&batch->toolchain, &end, &batch->compile_failed,
                                     &batch->compile_log, reader->error);
    free(messages);
    buffer_clear(&raw);
    if (ok && batch->compile_failed && batch->progress.built)
        return error_set(reader->error, "a source that had compiled did not compile again");
    batch->progress.built = !batch->compile_failed;
    return ok;
}

static bool read_program(const struct reader *reader)
{
    reader->batch->progress.has_program = true;
    return save_bytes(reader, reader->batch->program_path, "we");
}

static bool matches_digest(const char *path, const struct record *run)
{
    uint8_t digest[WIRE_DIGEST_BYTES];
    crypto_generichash_state hash;
    struct error error;

    crypto_generichash_init(&hash, NULL, 0, sizeof digest);
    if (!file_stream(path, stream_to_hash, &hash, &error))
        return false;
    crypto_generichash_final(&hash, digest, sizeof digest);
    return memcmp(digest, run->whole_digest, sizeof digest) == 0;
}

/* A run that hit a limit has failed whatever it wrote, so its first window will do. */
static bool keep_first_window(struct reader *reader, const char *path)
{
    const struct record *run = &reader->batch->progress.run;

    if (run->ending == ENDING_EXITED || run->ending == ENDING_SIGNALLED) {
        reader->failure = OUTCOME_UNFIT;
        return error_set(reader->error,
                         "Jobe cannot carry an output of %" PRId64 " bytes: over %" PRId64
                         " MiB, the program must write the same when it is run again",
                         run->whole_bytes, WIRE_WINDOW_BYTES / MIB);
    }
    log_warning("Jobe carried only the first %" PRId64 " MiB of the %" PRId64
                " bytes that a run wrote before it hit a limit",
                WIRE_WINDOW_BYTES / MIB, run->whole_bytes);
    return truncate(path, WIRE_WINDOW_BYTES) == 0 ||
           error_errno(reader->error, "cannot shorten %s", path);
}

static bool check_joined_windows(struct reader *reader, const char *path)
{
    const struct record *run = &reader->batch->progress.run;

    /* A later run may have got further before its limit. */
    if (truncate(path, run->whole_bytes) != 0)
        return error_errno(reader->error, "cannot shorten %s", path);
    return matches_digest(path, run) || keep_first_window(reader, path);
}

static void finish_run(struct batch *batch)
{
    struct progress *progress = &batch->progress;

    batch->runs[progress->runs_done - batch->first_run].result = result_of(&progress->run);
    progress->runs_done++;
    progress->has_bytes = 0;
}

static bool read_window(struct reader *reader, const char *path)
{
    struct progress *progress = &reader->batch->progress;
    bool is_first = progress->has_bytes == 0;

    if (is_first)
        progress->run = reader->record;
    if (!save_bytes(reader, path, is_first ? "we" : "ae"))
        return false;
    progress->has_bytes += reader->record.length;
    if (progress->has_bytes < progress->run.whole_bytes &&
        reader->record.length == WIRE_WINDOW_BYTES)
        return true;
    if (!is_first && !check_joined_windows(reader, path))
        return false;
    finish_run(reader->batch);
    return true;
}

static bool read_run(struct reader *reader)
{
    struct batch *batch = reader->batch;
    size_t index = batch->progress.runs_done;

    if (!batch->progress.built || index >= batch->first_run + batch->run_count)
        return out_of_place(reader);
    char *path = batch_output_path(batch, index);
    bool ok = read_window(reader, path);
    free(path);
    return ok;
}

static bool read_header(struct reader *reader)
{
    struct record *record = &reader->record;
    int64_t *numbers[] = {&record->kind,       &record->length,  &record->ending,
                          &record->code,       &record->time_ms, &record->memory_bytes,
                          &record->whole_bytes};

    if (fread(record, sizeof *record, 1, reader->file) != 1)
        return false;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        *numbers[i] = (int64_t)le64toh((uint64_t)*numbers[i]);
        if (*numbers[i] < 0)
            return false;
    }
    return record->ending < ENDING_COUNT;
}

static bool read_record(struct reader *reader)
{
    if (!read_header(reader))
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

enum outcome report_read(struct batch *batch, const char *path)
{
    int64_t sealed_bytes = file_size(path) - WIRE_DIGEST_BYTES;
    struct reader reader = {.file = stream_open(path, "re", &batch->error),
                            .batch = batch,
                            .error = &batch->error,
                            .failure = OUTCOME_FAILED};

    if (!reader.file)
        return OUTCOME_FAILED;
    bool ok = check_seal(&reader, sealed_bytes);
    while (ok && !batch->compile_failed && ftello(reader.file) < sealed_bytes)
        ok = read_record(&reader);
    fclose(reader.file);
    return ok ? OUTCOME_DONE : reader.failure;
}
