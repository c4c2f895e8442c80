/* The request's source is the launcher in base64, and its input is the plan
 * (shared/launcher/wire.h). The plan needs no escapes in JSON, so it is written straight into the
 * body, files and all. */
#include "adapters/jobe/request.h"

#include <string.h>
#include <sys/param.h>

#include "adapters/jobe/api.h"
#include "adapters/shared/plan_writer.h"
#include "adapters/shared/stream.h"
#include "protocol/base/json.h"
#include "protocol/base/text.h"

/* gcc compiles nothing, so the command that Jobe starts with is not found. `exec` leaves no shell
 * behind, through which a solution could reach the launcher's streams. */
#define COMPILE_ARGUMENTS "--version"
#define RUN_ARGUMENTS \
    "2>/dev/null; base64 -d prog.c >launcher && chmod 700 launcher && exec ./launcher"

/* With base64's third on top, this stays within PHP's usual 8 MiB for a request. */
#define PIECE_BYTES (4 * MIB)

/* Jobe's cache never forgets, so a file that no other job will want goes along in the request while
 * there is room. So does any that is hardly longer than its name in the cache. */
#define INLINE_ROOM_BYTES PIECE_BYTES
#define TINY_FILE_BYTES KIB

/* A checker is given the input, the solution's output and the expected output. */
#define CHECKED_OUTPUT_ARGUMENT 1

enum demand {
    BY_THIS_JOB,
    BY_MANY_JOBS
};

struct writer {
    FILE *body;
    struct batch *batch;
    struct error *error;
    int64_t room_bytes;
};

/* The id and the key follow from the contents and the gateway's secret, so that every job finds the
 * piece and nobody else can name or read it. */
static bool put_cached_piece(const struct writer *writer, struct piece piece)
{
    struct batch *batch = writer->batch;
    uint8_t digest[WIRE_DIGEST_BYTES], derived[WIRE_DIGEST_BYTES + WIRE_KEY_BYTES];
    crypto_generichash_state hash;

    crypto_generichash_init(&hash, NULL, 0, sizeof digest);
    if (!stream_part_of(piece.path, piece.offset, piece.length, stream_to_hash, &hash,
                        writer->error))
        return false;
    crypto_generichash_final(&hash, digest, sizeof digest);
    crypto_generichash(derived, sizeof derived, digest, sizeof digest, batch->secret,
                       sizeof batch->secret);
    sodium_bin2hex(piece.id, sizeof piece.id, derived, WIRE_DIGEST_BYTES);
    memcpy(piece.key, derived + WIRE_DIGEST_BYTES, sizeof piece.key);

    batch->pieces = xreallocarray(batch->pieces, batch->piece_count + 1, sizeof piece);
    batch->pieces[batch->piece_count++] = piece;
    plan_put_number(writer->body, true);
    plan_put_bytes(writer->body, digest, sizeof digest);
    plan_put_bytes(writer->body, piece.key, sizeof piece.key);
    return true;
}

static bool put_file(struct writer *writer, const char *path, enum demand demand)
{
    int64_t size = file_size(path);

    if (size < 0)
        return error_set(writer->error, "%s is not a file", path);
    plan_put_number(writer->body, howmany(size, PIECE_BYTES));
    if (size > 0 && size <= TINY_FILE_BYTES)
        return plan_put_inline_piece(writer->body, path, size, writer->error);
    if (size > 0 && size <= writer->room_bytes && demand == BY_THIS_JOB) {
        writer->room_bytes -= size;
        return plan_put_inline_piece(writer->body, path, size, writer->error);
    }
    for (int64_t at = 0; at < size; at += PIECE_BYTES) {
        struct piece piece = {.path = path, .offset = at, .length = MIN(size - at, PIECE_BYTES)};

        if (!put_cached_piece(writer, piece))
            return false;
    }
    return true;
}

static void put_environment(const struct writer *writer, const struct batch_run *run)
{
    struct string_list usual = {0};

    toolchain_add_environment(&writer->batch->toolchain, run->limits.memory_bytes, &usual);
    plan_put_number(writer->body, (int64_t)(usual.count + run->env.count));
    plan_put_texts(writer->body, &usual);
    plan_put_texts(writer->body, &run->env);
    string_list_clear(&usual);
}

static bool put_build(struct writer *writer)
{
    const struct toolchain *toolchain = &writer->batch->toolchain;
    struct string_list environment = {0};

    toolchain_add_environment(toolchain, BUILD_MEMORY_BYTES, &environment);
    plan_start_build(writer->body, toolchain, &environment);
    string_list_clear(&environment);
    return put_file(writer, writer->batch->source_path, BY_THIS_JOB);
}

/* A run's file keeps its name, in a folder of its own in case another has the same. */
static void put_file_name(const struct writer *writer, const struct batch_run *run, size_t index)
{
    char *name = xasprintf("files/%zu/%s", index, basename(run->files.items[index]));

    plan_put_text(writer->body, name);
    free(name);
}

static void put_argument(const struct writer *writer, const struct batch_run *run, const char *text)
{
    for (size_t i = 0; i < run->files.count; i++) {
        if (text_equal(text, run->files.items[i])) {
            put_file_name(writer, run, i);
            return;
        }
    }
    plan_put_text(writer->body, text);
}

static enum demand demand_for(const struct batch_run *run, const char *path)
{
    bool is_output = run->argv.count > CHECKED_OUTPUT_ARGUMENT &&
                     text_equal(path, run->argv.items[CHECKED_OUTPUT_ARGUMENT]);

    return is_output ? BY_THIS_JOB : BY_MANY_JOBS;
}

static bool put_run(struct writer *writer, const struct batch_run *run)
{
    const struct string_list *start = &writer->batch->toolchain.start;

    plan_start_run(writer->body, &run->limits, writer->batch->progress.fetched_bytes);
    plan_put_number(writer->body, (int64_t)(start->count + run->argv.count));
    plan_put_texts(writer->body, start);
    for (size_t i = 0; i < run->argv.count; i++)
        put_argument(writer, run, run->argv.items[i]);
    put_environment(writer, run);

    bool ok = put_file(writer, run->stdin_path, BY_MANY_JOBS);
    plan_put_number(writer->body, (int64_t)run->files.count);
    for (size_t i = 0; ok && i < run->files.count; i++) {
        put_file_name(writer, run, i);
        ok = put_file(writer, run->files.items[i], demand_for(run, run->files.items[i]));
    }
    return ok;
}

static bool put_plan(struct writer *writer)
{
    struct batch *batch = writer->batch;

    randombytes_buf(batch->key, sizeof batch->key);
    plan_put_bytes(writer->body, batch->key, sizeof batch->key);
    plan_put_number(writer->body, batch->wants_program);
    plan_put_text(writer->body, batch->toolchain.program_name);
    plan_put_number(writer->body, !batch->progress.has_program);
    enum demand demand = batch->trusted ? BY_MANY_JOBS : BY_THIS_JOB;
    bool ok = batch->progress.has_program ? put_file(writer, batch->program_path, demand)
                                          : put_build(writer);

    plan_put_number(writer->body, (int64_t)batch->run_count);
    for (size_t i = 0; ok && i < batch->run_count; i++)
        ok = put_run(writer, &batch->runs[i]);
    return ok;
}

static json_object *new_file_list(const struct batch *batch)
{
    json_object *list = json_new_array();

    for (size_t i = 0; i < batch->piece_count; i++) {
        json_object *pair = json_new_array();
        char *name = xasprintf(WIRE_PIECE_NAME, i);

        json_append(pair, json_new_string(batch->pieces[i].id));
        json_append(pair, json_new_string(name));
        json_append(list, pair);
        free(name);
    }
    return list;
}

static bool put_body(struct writer *writer)
{
    fputs("{\"run_spec\":{\"input\":\"", writer->body);
    if (!put_plan(writer))
        return false;

    json_object *rest = jobe_new_run_spec(writer->batch->launcher, COMPILE_ARGUMENTS, RUN_ARGUMENTS,
                                          writer->batch->toolchain.processes);
    json_set(rest, "file_list", new_file_list(writer->batch));
    fprintf(writer->body, "\",%s}", json_print(rest) + strlen("{"));
    json_object_put(rest);
    return true;
}

static void write_request(void *payload)
{
    struct batch *batch = payload;
    char *path = batch_path(batch, BATCH_REQUEST_FILE);
    struct writer writer = {stream_open(path, "we", &batch->error), batch, &batch->error,
                            INLINE_ROOM_BYTES};
    bool ok = writer.body && stream_close(writer.body, put_body(&writer), writer.error);

    batch->outcome = ok ? OUTCOME_DONE : OUTCOME_FAILED;
    free(path);
}

const struct work_type batch_write_request = {write_request, batch_release};
