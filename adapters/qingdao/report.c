#include "adapters/qingdao/assignment.h"
#include "adapters/shared/report_reader.h"
#include "adapters/shared/stream.h"

static bool take_build(struct assignment *assignment, FILE *report, const struct record *record)
{
    bool ok = report_take_messages(report, record, &assignment->build_messages, &assignment->error);

    assignment->build = (struct build_end){.result = record_result(record),
                                           .program_bytes = record->whole_bytes,
                                           .messages = assignment->build_messages,
                                           .source_name = assignment->toolchain.source_name,
                                           .shown_path = assignment->toolchain.shown_path};
    return ok;
}

static bool take_run(struct assignment *assignment, FILE *report, const struct record *record)
{
    struct assigned_run *run = &assignment->runs[assignment->runs_done++];

    run->result = record_result(record);
    return report_save_bytes(report, record, run->output_path, "we", &assignment->error);
}

static bool take_record(struct assignment *assignment, FILE *report)
{
    struct record record;
    bool is_built = assignment->has_program || assignment->build_messages;

    if (!report_next_record(report, &record))
        return report_out_of_place(&assignment->error);
    if (record.kind == RECORD_BUILD && !is_built && record.length <= BUILD_LOG_BYTES)
        return take_build(assignment, report, &record);
    if (record.kind == RECORD_RUN && is_built && assignment->runs_done < assignment->runs_end)
        return take_run(assignment, report, &record);
    if (record.kind == RECORD_PROGRAM && is_built && !assignment->has_program) {
        assignment->has_program = true;
        return report_save_bytes(report, &record, assignment->program_path, "we",
                                 &assignment->error);
    }
    return report_out_of_place(&assignment->error);
}

bool assignment_read_report(struct assignment *assignment)
{
    int64_t sealed_bytes = file_size(assignment->report_path) - WIRE_DIGEST_BYTES;
    FILE *report = stream_open(assignment->report_path, "re", &assignment->error);

    if (!report)
        return false;
    bool ok = report_is_sealed(report, sealed_bytes, assignment->key) ||
              error_set(&assignment->error, "the launcher's report is missing, cut off or forged");
    while (ok && ftello(report) < sealed_bytes)
        ok = take_record(assignment, report);
    fclose(report);
    return ok;
}
