#include <endian.h>

#include "adapters/qingdao/assignment.h"
#include "adapters/shared/stream.h"
#include "protocol/base/text.h"

static bool is_sealed(const struct assignment *assignment, FILE *report, int64_t sealed_bytes)
{
    uint8_t seals[2][WIRE_DIGEST_BYTES];
    crypto_generichash_state hash;
    struct error ignored;

    crypto_generichash_init(&hash, assignment->key, sizeof assignment->key, WIRE_DIGEST_BYTES);
    return stream_part(report, sealed_bytes, stream_to_hash, &hash, &ignored) &&
           crypto_generichash_final(&hash, seals[0], WIRE_DIGEST_BYTES) == 0 &&
           fread(seals[1], WIRE_DIGEST_BYTES, 1, report) == 1 &&
           sodium_memcmp(seals[0], seals[1], WIRE_DIGEST_BYTES) == 0 &&
           fseeko(report, 0, SEEK_SET) == 0;
}

static int64_t from_wire(int64_t number)
{
    return (int64_t)le64toh((uint64_t)number);
}

static struct run_result result_of(const struct record *record)
{
    static const enum run_status statuses[ENDING_COUNT] = {
        [ENDING_EXITED] = RUN_EXITED,         [ENDING_MEMORY_LIMIT] = RUN_MEMORY_LIMIT,
        [ENDING_SIGNALLED] = RUN_SIGNALLED,   [ENDING_OUTPUT_LIMIT] = RUN_OUTPUT_LIMIT,
        [ENDING_CPU_LIMIT] = RUN_CPU_LIMIT,   [ENDING_WALL_LIMIT] = RUN_WALL_LIMIT,
        [ENDING_IDLE_LIMIT] = RUN_IDLE_LIMIT,
    };
    struct run_result result = {.status = statuses[from_wire(record->ending)],
                                .time_ms = from_wire(record->time_ms),
                                .memory_bytes = from_wire(record->memory_bytes)};

    if (result.status == RUN_EXITED)
        result.exit_code = (int)from_wire(record->code);
    if (result.status == RUN_SIGNALLED)
        result.signal = (int)from_wire(record->code);
    return result;
}

static bool save(FILE *report, const struct record *record, const char *path, struct error *error)
{
    FILE *file = stream_open(path, "we", error);

    return file &&
           stream_close(file,
                        stream_part(report, from_wire(record->length), stream_to_file, file, error),
                        error);
}

static bool take_build(struct assignment *assignment, FILE *report, const struct record *record)
{
    struct buffer messages = {0};
    bool ok = stream_part(report, from_wire(record->length), stream_to_buffer, &messages,
                          &assignment->error);

    assignment->build_messages =
        text_clean(buffer_text(&messages), messages.length, BUILD_LOG_BYTES);
    assignment->build = (struct build_end){.result = result_of(record),
                                           .program_bytes = from_wire(record->whole_bytes),
                                           .messages = assignment->build_messages};
    buffer_clear(&messages);
    return ok;
}

static bool take_run(struct assignment *assignment, FILE *report, const struct record *record)
{
    struct assigned_run *run = &assignment->runs[assignment->runs_done++];

    run->result = result_of(record);
    return save(report, record, run->output_path, &assignment->error);
}

static bool take_record(struct assignment *assignment, FILE *report)
{
    struct record record;
    bool is_whole = fread(&record, sizeof record, 1, report) == 1 &&
                    from_wire(record.length) >= 0 &&
                    (uint64_t)from_wire(record.ending) < ENDING_COUNT;
    int64_t kind = is_whole ? from_wire(record.kind) : RECORD_DAMAGED;
    bool is_built = assignment->has_program || assignment->build_messages;

    if (kind == RECORD_BUILD && !is_built && from_wire(record.length) <= BUILD_LOG_BYTES)
        return take_build(assignment, report, &record);
    if (kind == RECORD_RUN && is_built && assignment->runs_done < assignment->runs_end)
        return take_run(assignment, report, &record);
    if (kind == RECORD_PROGRAM && is_built && !assignment->has_program) {
        assignment->has_program = true;
        return save(report, &record, assignment->program_path, &assignment->error);
    }
    return error_set(&assignment->error, "the launcher's report has a record that is out of place");
}

bool assignment_read_report(struct assignment *assignment)
{
    int64_t sealed_bytes = file_size(assignment->report_path) - WIRE_DIGEST_BYTES;
    FILE *report = stream_open(assignment->report_path, "re", &assignment->error);

    if (!report)
        return false;
    bool ok = is_sealed(assignment, report, sealed_bytes) ||
              error_set(&assignment->error, "the launcher's report is missing, cut off or forged");
    while (ok && ftello(report) < sealed_bytes)
        ok = take_record(assignment, report);
    fclose(report);
    return ok;
}
