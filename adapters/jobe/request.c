/* The request's source is the launcher in base64, and its input is the plan (launcher/wire.h). The
 * plan needs no escapes in JSON, so it is written straight into the body, files and all. */
#include "adapters/jobe/request.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "adapters/jobe/api.h"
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

static void put_number(const struct writer *writer, int64_t number)
{
    fprintf(writer->body, "%" PRId64 " ", number);
}

static void put_bytes(const struct writer *writer, const void *bytes, size_t length)
{
    fputc(':', writer->body);
    stream_to_base64url(writer->body, bytes, length, writer->error);
    fputc(' ', writer->body);
}

static void put_text(const struct writer *writer, const char *text)
{
    put_bytes(writer, text, strlen(text));
}

static void put_texts(const struct writer *writer, const struct string_list *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        put_text(writer, texts->items[i]);
}

/* The id is keyed, since whoever knows it can read and replace the piece. */
static bool put_cached_piece(const struct writer *writer, struct piece piece)
{
    struct batch *batch = writer->batch;
    uint8_t digest[WIRE_DIGEST_BYTES], id[WIRE_DIGEST_BYTES];
    crypto_generichash_state hash;

    crypto_generichash_init(&hash, NULL, 0, sizeof digest);
    if (!stream_part_of(piece.path, piece.offset, piece.length, stream_to_hash, &hash,
                        writer->error))
        return false;
    crypto_generichash_final(&hash, digest, sizeof digest);
    crypto_generichash(id, sizeof id, digest, sizeof digest, batch->secret, sizeof batch->secret);
    sodium_bin2hex(piece.id, sizeof piece.id, id, sizeof id);

    batch->pieces = xreallocarray(batch->pieces, batch->piece_count + 1, sizeof piece);
    batch->pieces[batch->piece_count++] = piece;
    put_number(writer, true);
    put_bytes(writer, digest, sizeof digest);
    return true;
}

static bool put_inline_piece(const struct writer *writer, const char *path, int64_t size)
{
    put_number(writer, false);
    fputc(':', writer->body);
    bool ok = stream_part_of(path, 0, size, stream_to_base64url, writer->body, writer->error);
    fputc(' ', writer->body);
    return ok;
}

static bool put_file(struct writer *writer, const char *path, enum demand demand)
{
    int64_t size = file_size(path);

    if (size < 0)
        return error_set(writer->error, "%s is not a file", path);
    put_number(writer, howmany(size, PIECE_BYTES));
    if (size > 0 && size <= TINY_FILE_BYTES)
        return put_inline_piece(writer, path, size);
    if (size > 0 && size <= writer->room_bytes && demand == BY_THIS_JOB) {
        writer->room_bytes -= size;
        return put_inline_piece(writer, path, size);
    }
    for (int64_t at = 0; at < size; at += PIECE_BYTES) {
        struct piece piece = {.path = path, .offset = at, .length = MIN(size - at, PIECE_BYTES)};

        if (!put_cached_piece(writer, piece))
            return false;
    }
    return true;
}

static void put_environment(const struct writer *writer, int64_t memory_bytes,
                            const struct string_list *own)
{
    struct string_list usual = {0};

    toolchain_add_environment(&writer->batch->toolchain, memory_bytes, &usual);
    put_number(writer, (int64_t)(usual.count + own->count));
    put_texts(writer, &usual);
    put_texts(writer, own);
    string_list_clear(&usual);
}

static bool put_build(struct writer *writer)
{
    const struct toolchain *toolchain = &writer->batch->toolchain;

    put_number(writer, BUILD_TIME_MS); /* of processor time, on the clock, and idle */
    put_number(writer, BUILD_TIME_MS);
    put_number(writer, BUILD_TIME_MS);
    put_number(writer, BUILD_MEMORY_BYTES);
    put_number(writer, BUILD_LOG_BYTES);
    put_number(writer, 0); /* nothing is skipped */
    put_number(writer, (int64_t)toolchain->build.count);
    put_texts(writer, &toolchain->build);
    put_environment(writer, BUILD_MEMORY_BYTES, &(struct string_list){0});
    put_number(writer, 0); /* the input has no pieces */
    put_number(writer, 1); /* the only file is the source */
    put_text(writer, toolchain->source_name);
    return put_file(writer, writer->batch->source_path, BY_THIS_JOB);
}

/* A run's file keeps its name, in a folder of its own in case another has the same. */
static void put_file_name(const struct writer *writer, const struct batch_run *run, size_t index)
{
    char *name = xasprintf("files/%zu/%s", index, basename(run->files.items[index]));

    put_text(writer, name);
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
    put_text(writer, text);
}

static enum demand demand_for(const struct batch_run *run, const char *path)
{
    bool is_output = run->argv.count > CHECKED_OUTPUT_ARGUMENT &&
                     text_equal(path, run->argv.items[CHECKED_OUTPUT_ARGUMENT]);

    return is_output ? BY_THIS_JOB : BY_MANY_JOBS;
}

/* Even under a long limit, a narrow miss must be told from an endless loop. */
static int64_t stop_time_ms(int64_t time_ms)
{
    return MAX(run_kill_time_ms(time_ms), time_ms + time_ms / 10 + 1);
}

static bool put_run(struct writer *writer, const struct batch_run *run)
{
    const struct string_list *start = &writer->batch->toolchain.start;

    put_number(writer, stop_time_ms(run->limits.time_ms));
    put_number(writer, run_wall_limit_ms(run->limits.time_ms));
    put_number(writer, run_idle_limit_ms(run->limits.time_ms));
    put_number(writer, run->limits.memory_bytes);
    put_number(writer, run->limits.output_bytes);
    put_number(writer, writer->batch->progress.has_bytes);
    put_number(writer, (int64_t)(start->count + run->argv.count));
    put_texts(writer, start);
    for (size_t i = 0; i < run->argv.count; i++)
        put_argument(writer, run, run->argv.items[i]);
    put_environment(writer, run->limits.memory_bytes, &run->env);

    bool ok = put_file(writer, run->stdin_path, BY_MANY_JOBS);
    put_number(writer, (int64_t)run->files.count);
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
    put_bytes(writer, batch->key, sizeof batch->key);
    put_number(writer, batch->wants_program);
    put_text(writer, batch->toolchain.program_name);
    put_number(writer, !batch->progress.has_program);
    enum demand demand = batch->trusted ? BY_MANY_JOBS : BY_THIS_JOB;
    bool ok = batch->progress.has_program ? put_file(writer, batch->program_path, demand)
                                          : put_build(writer);

    put_number(writer, (int64_t)batch->run_count);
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

    json_object *rest = api_new_run_spec(writer->batch->launcher, COMPILE_ARGUMENTS, RUN_ARGUMENTS,
                                         writer->batch->toolchain.processes);
    json_set(rest, "file_list", new_file_list(writer->batch));
    fprintf(writer->body, "\",%s}", json_print(rest) + strlen("{"));
    json_object_put(rest);
    return true;
}

static void write_request(void *chore)
{
    struct batch *batch = chore;
    char *path = batch_path(batch, BATCH_REQUEST_FILE);
    struct writer writer = {stream_open(path, "we", &batch->error), batch, &batch->error,
                            INLINE_ROOM_BYTES};
    bool ok = writer.body && stream_close(writer.body, put_body(&writer), writer.error);

    batch->outcome = ok ? OUTCOME_DONE : OUTCOME_FAILED;
    free(path);
}

const struct chore_type request_write = {write_request, batch_release};
