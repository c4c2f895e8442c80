/* A request's source is the launcher in base64, and it has one test. The test's input is the plan,
 * which needs no escapes in JSON. Its expected output is only padding: the server limits files to
 * twice that length, and has no other way to ask for more than its default. */
#include <string.h>
#include <sys/param.h>

#include "adapters/qingdao/api.h"
#include "adapters/qingdao/assignment.h"
#include "adapters/qingdao/launcher/room.h"
#include "adapters/shared/plan_writer.h"
#include "adapters/shared/stream.h"
#include "protocol/base/json.h"

#define MAKING "base64 -d \"$0\" >\"$1\""

#define DEFAULT_FILE_BYTES (16 * MIB)

/* Runs that the launcher does not get to are sent again, so a request takes few large ones. */
#define MOST_RUNS 256
#define MOST_INPUT_BYTES (8 * MIB)

/* For the launcher's own work. */
#define OVERHEAD_MS (20 * SECOND_MS)

struct writer {
    FILE *body;
    struct assignment *assignment;
    int64_t stored_bytes; /* the launcher keeps all the plan's files in one */
    bool ok;
};

/* As one piece, with its contents. */
static void write_file(struct writer *writer, const char *path)
{
    int64_t size = file_size(path);

    plan_put_number(writer->body, 1);
    writer->ok =
        writer->ok && plan_put_inline_piece(writer->body, path, size, &writer->assignment->error);
    writer->stored_bytes += size;
}

static void write_build(struct writer *writer)
{
    const struct assignment *assignment = writer->assignment;

    plan_start_build(writer->body, &assignment->toolchain, &assignment->build_environment);
    write_file(writer, assignment->source_path);
}

static void write_run(struct writer *writer, const struct assigned_run *run)
{
    plan_start_run(writer->body, &run->limits, 0);
    plan_put_list(writer->body, &run->argv);
    plan_put_list(writer->body, &run->environment);
    write_file(writer, run->stdin_path);
    plan_put_number(writer->body, (int64_t)run->files.count);
    for (size_t i = 0; i < run->files.count; i++) {
        plan_put_text(writer->body, run->names.items[i]);
        write_file(writer, run->files.items[i]);
    }
}

static void write_plan(struct writer *writer)
{
    struct assignment *assignment = writer->assignment;

    randombytes_buf(assignment->key, sizeof assignment->key);
    plan_put_bytes(writer->body, assignment->key, sizeof assignment->key);
    plan_put_number(writer->body,
                    assignment->keeps_build || assignment->runs_end < assignment->run_count);
    plan_put_text(writer->body, assignment->toolchain.program_name);
    plan_put_number(writer->body, !assignment->has_program);
    if (assignment->has_program)
        write_file(writer, assignment->program_path);
    else
        write_build(writer);
    plan_put_number(writer->body, (int64_t)(assignment->runs_end - assignment->runs_done));
    for (size_t i = assignment->runs_done; i < assignment->runs_end; i++)
        write_run(writer, &assignment->runs[i]);
}

/* Enough for right outputs, with a little more white space. */
static int64_t wanted_room(const struct assignment *assignment)
{
    int64_t expected = 0;

    if (assignment->is_out_of_room)
        return ROOM_FULL_BYTES;
    for (size_t i = assignment->runs_done; i < assignment->runs_end; i++)
        expected = MAX(expected, assignment->runs[i].expected_bytes);
    return MIN(ROOM_BEFORE_LAST_RUN_BYTES + expected + expected / 4, ROOM_FULL_BYTES);
}

static void write_padding(const struct writer *writer)
{
    int64_t encoded_room = 4 * howmany(wanted_room(writer->assignment), 3);
    int64_t file_bytes = MAX(encoded_room, writer->stored_bytes);

    if (file_bytes > DEFAULT_FILE_BYTES)
        fprintf(writer->body, "%*s", (int)howmany(file_bytes, 2), "");
}

static void write_body(struct writer *writer)
{
    const struct assignment *assignment = writer->assignment;
    char *command = xasprintf("{exe_path} " QINGDAO_FOLDER " %d", assignment->toolchain.processes);
    json_object *job =
        qingdao_new_job(assignment->launcher, MAKING, command, assignment->longest_ms);

    fputs("{\"test_case\":[{\"input\":\"", writer->body);
    write_plan(writer);
    fputs("\",\"output\":\"", writer->body);
    write_padding(writer);
    fprintf(writer->body, "\"}],%s", json_print(job) + strlen("{"));
    json_object_put(job);
    free(command);
}

static void choose_runs(struct assignment *assignment)
{
    size_t first = assignment->runs_done, end = first;
    int64_t bytes = 0, run_ms = 0;

    for (; end < assignment->run_count && end - first < MOST_RUNS; end++) {
        bytes += assignment->runs[end].input_bytes;
        if (end > first && bytes > MOST_INPUT_BYTES)
            break;
        run_ms = MAX(run_ms, run_wall_limit_ms(assignment->runs[end].limits.time_ms));
    }
    assignment->runs_end = end;
    assignment->longest_ms =
        (assignment->has_program ? ROOM_LAST_START_MS : BUILD_TIME_MS) + run_ms + OVERHEAD_MS;
}

static void write_request(void *payload)
{
    struct assignment *assignment = payload;
    struct writer writer = {.body = stream_open(assignment->request_path, "we", &assignment->error),
                            .assignment = assignment,
                            .ok = true};

    choose_runs(assignment);
    if (writer.body)
        write_body(&writer);
    assignment->ok = writer.body && stream_close(writer.body, writer.ok, &assignment->error);
}

const struct work_type assignment_write_request = {write_request, assignment_release};
