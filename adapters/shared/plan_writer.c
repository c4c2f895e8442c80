#include "adapters/shared/plan_writer.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "adapters/shared/launcher_driver.h"
#include "adapters/shared/piece_digest.h"
#include "adapters/shared/stream.h"
#include "protocol/base/text.h"
#include "protocol/problem/compare.h"

#define TINY_FILE_BYTES KIB /* hardly longer than its name in the cache */

enum file_use {
    BY_THIS_JOB,
    BY_MANY_JOBS
};

struct plan_writer {
    FILE *body;
    struct launch *launch;
    int64_t room_bytes;
    bool ok;
};

static void put_number(const struct plan_writer *writer, int64_t number)
{
    fprintf(writer->body, "%" PRId64 " ", number);
}

static void put_bytes(const struct plan_writer *writer, const void *bytes, size_t length)
{
    struct error never_set;

    fputc(':', writer->body);
    stream_to_base64url(writer->body, bytes, length, &never_set);
    fputc(' ', writer->body);
}

static void put_text(const struct plan_writer *writer, const char *text)
{
    put_bytes(writer, text, strlen(text));
}

static void put_list(const struct plan_writer *writer, const struct string_list *texts)
{
    put_number(writer, (int64_t)texts->count);
    for (size_t i = 0; i < texts->count; i++)
        put_text(writer, texts->items[i]);
}

static void put_contents(struct plan_writer *writer, const char *path, int64_t offset,
                         int64_t length)
{
    fputc(':', writer->body);
    writer->ok = writer->ok && stream_part_of(path, offset, length, stream_to_base64url,
                                              writer->body, &writer->launch->error);
    fputc(' ', writer->body);
}

static void put_inline_file(struct plan_writer *writer, const char *path, int64_t size)
{
    put_number(writer, 1); /* piece */
    put_number(writer, PIECE_INLINE);
    put_contents(writer, path, 0, size);
}

/* The id and the key follow from the contents and the gateway's secret, so that every job finds the
 * piece and nobody else can name or read it. */
static void put_cached_piece(struct plan_writer *writer, struct cached_piece piece,
                             enum file_use use)
{
    struct launch *launch = writer->launch;
    uint8_t digest[WIRE_DIGEST_BYTES], derived[WIRE_DIGEST_BYTES + WIRE_KEY_BYTES];

    writer->ok = use == BY_MANY_JOBS ? piece_digest_once(&piece, digest, &launch->error)
                                     : piece_digest(&piece, digest, &launch->error);
    crypto_generichash(derived, sizeof derived, digest, sizeof digest, launch->secret,
                       sizeof launch->secret);
    sodium_bin2hex(piece.id, sizeof piece.id, derived, WIRE_DIGEST_BYTES);
    memcpy(piece.key, derived + WIRE_DIGEST_BYTES, sizeof piece.key);

    put_number(writer, launch->sends_pieces ? PIECE_TO_CACHE : PIECE_CACHED);
    /* With an id, whoever reads the plan could fetch or replace what is uploaded. */
    put_text(writer, launch->dialect->upload_pieces ? "" : piece.id);
    put_bytes(writer, piece.key, sizeof piece.key);
    if (launch->sends_pieces) {
        put_contents(writer, piece.path, piece.offset, piece.length);
        return;
    }
    put_bytes(writer, digest, sizeof digest);
    put_number(writer, piece.length);
    launch->pieces = xreallocarray(launch->pieces, launch->piece_count + 1, sizeof piece);
    launch->pieces[launch->piece_count++] = piece;
}

static void put_file(struct plan_writer *writer, const char *path, enum file_use use)
{
    int64_t size = file_size(path);

    writer->ok =
        writer->ok && (size >= 0 || error_set(&writer->launch->error, "%s is not a file", path));
    if (!writer->ok)
        return;
    writer->launch->largest_file_bytes = MAX(writer->launch->largest_file_bytes, size);
    if (size <= TINY_FILE_BYTES) {
        put_inline_file(writer, path, size);
    } else if (use == BY_THIS_JOB && size <= writer->room_bytes) {
        writer->room_bytes -= size;
        put_inline_file(writer, path, size);
    } else {
        put_number(writer, howmany(size, WIRE_PIECE_BYTES));
        for (int64_t at = 0; writer->ok && at < size; at += WIRE_PIECE_BYTES)
            put_cached_piece(writer,
                             (struct cached_piece){.path = path,
                                                   .offset = at,
                                                   .length = MIN(size - at, WIRE_PIECE_BYTES)},
                             use);
    }
}

static void put_build(struct plan_writer *writer)
{
    const struct toolchain *toolchain = &writer->launch->toolchain;
    struct string_list environment = {0};

    toolchain_add_environment(toolchain, BUILD_MEMORY_BYTES, &environment);
    put_number(writer, BUILD_TIME_MS); /* of processor time, on the clock, and idle */
    put_number(writer, BUILD_TIME_MS);
    put_number(writer, BUILD_TIME_MS);
    put_number(writer, BUILD_MEMORY_BYTES);
    put_number(writer, BUILD_LOG_BYTES);
    put_number(writer, 0); /* nothing is skipped */
    put_number(writer, 0); /* or condensed */
    put_list(writer, &toolchain->build);
    put_list(writer, &environment);
    put_number(writer, 0); /* the input has no pieces */
    put_number(writer, 1); /* the only file is the source */
    put_text(writer, toolchain->source_name);
    put_file(writer, writer->launch->source_path, BY_THIS_JOB);
    string_list_clear(&environment);
}

static void put_run(struct plan_writer *writer, const struct launch_run *run)
{
    put_number(writer, run_stop_time_ms(run->limits.time_ms));
    put_number(writer, run_wall_limit_ms(run->limits.time_ms));
    put_number(writer, run_idle_limit_ms(run->limits.time_ms));
    put_number(writer, run->limits.memory_bytes);
    put_number(writer, run->limits.output_bytes);
    put_number(writer, writer->launch->fetched_bytes);
    put_number(writer, run->is_compared ? compare_deciding_characters(run->expected_bytes) : 0);
    put_list(writer, &run->argv);
    put_list(writer, &run->environment);
    put_file(writer, run->stdin_path, BY_MANY_JOBS);
    put_number(writer, (int64_t)run->file_paths.count);
    for (size_t i = 0; i < run->file_paths.count; i++) {
        const char *path = run->file_paths.items[i];

        put_text(writer, run->file_names.items[i]);
        put_file(writer, path, text_equal(path, run->checked_path) ? BY_THIS_JOB : BY_MANY_JOBS);
    }
}

bool plan_write(struct launch *launch, FILE *body, int64_t inline_room_bytes)
{
    struct plan_writer writer = {body, launch, inline_room_bytes, true};

    launch->piece_count = 0;
    launch->largest_file_bytes = 0;
    randombytes_buf(launch->key, sizeof launch->key);
    put_bytes(&writer, launch->key, sizeof launch->key);
    put_number(&writer, launch->keeps_build || launch->runs_end < launch->run_count);
    put_text(&writer, launch->toolchain.program_name);
    put_number(&writer, !launch->has_program);
    if (launch->has_program)
        put_file(&writer, launch->program_path, launch->is_trusted ? BY_MANY_JOBS : BY_THIS_JOB);
    else
        put_build(&writer);
    put_number(&writer, (int64_t)(launch->runs_end - launch->runs_done));
    for (size_t i = launch->runs_done; i < launch->runs_end; i++)
        put_run(&writer, &launch->runs[i]);
    return writer.ok;
}
