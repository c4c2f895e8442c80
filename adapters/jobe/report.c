/* An output that is longer than one answer comes a window at a time, each from another run of the
 * program. The first of those runs is the one that counts, and its digest proves that the windows
 * add up to what it wrote. */
#include "adapters/jobe/report.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "adapters/shared/build_end.h"
#include "adapters/shared/report_reader.h"
#include "adapters/shared/stream.h"
#include "protocol/base/log.h"

#define RECORDS_FILE "records"

struct reader {
    FILE *file;
    struct batch *batch;
    struct error *error;
    struct record record;
    enum outcome failure; /* what it means if reading fails */
};

static bool read_damage(const struct reader *reader)
{
    struct batch *batch = reader->batch;

    if ((uint64_t)reader->record.code >= batch->piece_count)
        return report_out_of_place(reader->error);
    batch->pieces[reader->record.code].damaged = true;
    batch->has_damage = true;
    return true;
}

static bool read_build(const struct reader *reader)
{
    struct batch *batch = reader->batch;
    char *messages;

    if (reader->record.length > BUILD_LOG_BYTES || batch->compile_log)
        return report_out_of_place(reader->error);
    bool ok = report_take_messages(reader->file, &reader->record, &messages, reader->error);
    struct build_end end = {.result = record_result(&reader->record),
                            .program_bytes = reader->record.whole_bytes,
                            .messages = messages,
                            .source_name = batch->toolchain.source_name,
                            .shown_path = batch->toolchain.shown_path};

    ok = ok && build_end_judge(&end, &batch->compile_failed, &batch->compile_log, reader->error);
    free(messages);
    if (ok && batch->compile_failed && batch->progress.built)
        return error_set(reader->error, "a source that had compiled did not compile again");
    batch->progress.built = !batch->compile_failed;
    return ok;
}

static bool read_program(const struct reader *reader)
{
    reader->batch->progress.has_program = true;
    return report_save_bytes(reader->file, &reader->record, reader->batch->program_path, "we",
                             reader->error);
}

static bool digest_file(const char *path, uint8_t digest[WIRE_DIGEST_BYTES], struct error *error)
{
    crypto_generichash_state hash;

    crypto_generichash_init(&hash, NULL, 0, WIRE_DIGEST_BYTES);
    if (!file_stream(path, stream_to_hash, &hash, error))
        return false;
    crypto_generichash_final(&hash, digest, WIRE_DIGEST_BYTES);
    return true;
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
    uint8_t digest[WIRE_DIGEST_BYTES];

    /* A later run may have got further before its limit. */
    if (truncate(path, run->whole_bytes) != 0)
        return error_errno(reader->error, "cannot shorten %s", path);
    if (!digest_file(path, digest, reader->error))
        return false;
    return memcmp(digest, run->whole_digest, sizeof digest) == 0 || keep_first_window(reader, path);
}

static void finish_run(struct batch *batch)
{
    struct progress *progress = &batch->progress;

    batch->runs[progress->runs_done - batch->first_run].result = record_result(&progress->run);
    progress->runs_done++;
    progress->fetched_bytes = 0;
}

static bool read_window(struct reader *reader, const char *path)
{
    struct progress *progress = &reader->batch->progress;
    bool is_first = progress->fetched_bytes == 0;

    if (is_first)
        progress->run = reader->record;
    if (!report_save_bytes(reader->file, &reader->record, path, is_first ? "we" : "ae",
                           reader->error))
        return false;
    progress->fetched_bytes += reader->record.length;
    if (progress->fetched_bytes < progress->run.whole_bytes &&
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
        return report_out_of_place(reader->error);
    char *path = batch_output_path(batch, index);
    bool ok = read_window(reader, path);
    free(path);
    return ok;
}

static bool read_record(struct reader *reader)
{
    if (!report_next_record(reader->file, &reader->record))
        return report_out_of_place(reader->error);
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
        return report_out_of_place(reader->error);
    }
}

static bool decipher(struct batch *batch, const char *path, int64_t sealed_bytes, FILE *records)
{
    struct stream_cipher cipher = {.key = batch->key, .sink = stream_to_file, .context = records};
    struct error *error = &batch->error;
    FILE *report = stream_open(path, "re", error);

    if (!report)
        return false;
    bool ok = report_is_sealed(report, sealed_bytes, batch->key)
                  ? stream_part(report, sealed_bytes, stream_through_cipher, &cipher, error)
                  : error_set(error, "the launcher's report is cut off or was tampered with");

    fclose(report);
    return ok && (fseeko(records, 0, SEEK_SET) == 0 ||
                  error_errno(error, "cannot write in the work folder"));
}

enum outcome batch_read_report(struct batch *batch, const char *path)
{
    int64_t sealed_bytes = file_size(path) - WIRE_DIGEST_BYTES;
    char *records_path = batch_path(batch, RECORDS_FILE);
    struct reader reader = {.file = stream_open(records_path, "w+e", &batch->error),
                            .batch = batch,
                            .error = &batch->error,
                            .failure = OUTCOME_FAILED};

    free(records_path);
    if (!reader.file)
        return OUTCOME_FAILED;
    bool ok = decipher(batch, path, sealed_bytes, reader.file);
    while (ok && !batch->compile_failed && ftello(reader.file) < sealed_bytes)
        ok = read_record(&reader);
    fclose(reader.file);
    return ok ? OUTCOME_DONE : reader.failure;
}
