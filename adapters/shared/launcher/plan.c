#include "adapters/shared/launcher/plan.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "adapters/shared/launcher/base64.h"
#include "adapters/shared/launcher/chacha20.h"
#include "adapters/shared/launcher/fail.h"

struct plan_reader {
    FILE *store; /* files of the plan, one after another */
    const struct piece_cache *cache;
    size_t piece_count;
    struct launcher_report *report;
};

static int64_t read_number(void)
{
    char word[20], *end;

    require(scanf("%19s", word) == 1 && getchar() == ' ', "read the plan");
    int64_t number = strtoll(word, &end, 10);
    require(!*end && number >= 0, "read a number of the plan");
    return number;
}

static void read_bytes(FILE *to)
{
    require(getchar() == ':', "read the plan");
    base64_decode(stdin, to);
    require(fflush(to) == 0 && !ferror(to), "store the plan");
}

static char *read_sized_text(size_t *length)
{
    char *text;
    FILE *stream = open_memstream(&text, length);

    require(stream != NULL, "allocate memory");
    read_bytes(stream);
    fclose(stream);
    return text;
}

static char *read_text(void)
{
    size_t length;

    return read_sized_text(&length);
}

static void read_exactly(uint8_t *bytes, size_t wanted)
{
    size_t length;
    char *text = read_sized_text(&length);

    require(length == wanted, "read a key or a digest of the plan");
    memcpy(bytes, text, length);
    free(text);
}

static char **read_texts(void)
{
    size_t count = (size_t)read_number();
    char **texts = allocate_array(count, sizeof *texts);

    for (size_t i = 0; i < count; i++)
        texts[i] = read_text();
    return texts;
}

static struct span store_from(const struct plan_reader *reader, int64_t start)
{
    int fd = fileno(reader->store);

    return (struct span){fd, start, span_of_file(fd).length - start};
}

static int64_t store_end(const struct plan_reader *reader)
{
    return span_of_file(fileno(reader->store)).length;
}

static void read_cached_piece(struct plan_reader *reader, const char *id, const uint8_t *key)
{
    uint8_t wanted[WIRE_DIGEST_BYTES], found[WIRE_DIGEST_BYTES];
    struct record damage = {.kind = RECORD_DAMAGED, .code = (int64_t)reader->piece_count};
    int fd = reader->cache->open(reader->piece_count++, id);
    struct span piece = fd < 0 ? (struct span){0} : span_of_file(fd);
    struct blake2b hash;

    read_exactly(wanted, sizeof wanted);
    blake2b_start(&hash, NULL);
    if (piece.length == read_number())
        chacha20_apply(piece, key, store_from(reader, store_end(reader)), &hash);
    blake2b_finish(&hash, found);
    require(fseeko(reader->store, 0, SEEK_END) == 0, "store the plan");
    if (memcmp(wanted, found, sizeof found) != 0)
        report_add(reader->report, damage, (struct span){0});
    if (fd >= 0)
        close(fd);
}

static void read_piece(struct plan_reader *reader)
{
    int64_t source = read_number(), start = store_end(reader);
    uint8_t key[WIRE_KEY_BYTES];

    if (source == PIECE_INLINE) {
        read_bytes(reader->store);
        return;
    }
    char *id = read_text();

    read_exactly(key, sizeof key);
    if (source == PIECE_CACHED) {
        read_cached_piece(reader, id, key);
    } else {
        require(reader->cache->add != NULL, "add to this judge's cache");
        read_bytes(reader->store);
        reader->cache->add(id, key, store_from(reader, start));
    }
    free(id);
}

/* The earlier ones stay open, but are flushed and done with, so all can have one buffer. */
static FILE *new_store(void)
{
    static char buffer[BUFSIZ];
    FILE *store = fdopen(span_new_file(), "w");

    require(store && setvbuf(store, buffer, _IOFBF, sizeof buffer) == 0, "allocate memory");
    return store;
}

static struct span read_file(struct plan_reader *reader)
{
    if (!reader->store || store_end(reader) >= WIRE_STORE_BYTES)
        reader->store = new_store();
    int64_t start = store_end(reader);

    for (int64_t pieces = read_number(); pieces > 0; pieces--)
        read_piece(reader);
    return store_from(reader, start);
}

static void read_task(struct plan_reader *reader, struct launcher_task *task)
{
    task->limits.cpu_ms = read_number();
    task->limits.wall_ms = read_number();
    task->limits.idle_ms = read_number();
    task->limits.memory_bytes = read_number();
    task->limits.output_bytes = task->limits.stored_bytes = read_number();
    task->skip_bytes = read_number();
    task->compared_characters = read_number();
    task->argv = read_texts();
    task->environment = read_texts();
    task->input = read_file(reader);
    task->file_count = (size_t)read_number();
    task->files = allocate_array(task->file_count, sizeof *task->files);
    for (size_t i = 0; i < task->file_count; i++) {
        task->files[i].name = read_text();
        task->files[i].contents = read_file(reader);
    }
}

void plan_read(struct launcher_plan *plan, const struct piece_cache *cache,
               struct launcher_report *report)
{
    struct plan_reader reader = {.cache = cache, .report = report};

    read_exactly(plan->key, sizeof plan->key);
    plan->wants_program = read_number();
    plan->program.name = read_text();
    plan->needs_build = read_number();
    plan->build.is_build = true;
    if (plan->needs_build)
        read_task(&reader, &plan->build);
    else
        plan->program.contents = read_file(&reader);
    plan->run_count = (size_t)read_number();
    plan->runs = allocate_array(plan->run_count, sizeof *plan->runs);
    for (size_t i = 0; i < plan->run_count; i++)
        read_task(&reader, &plan->runs[i]);
}
