#include "adapters/shared/launcher/plan.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "adapters/shared/launcher/base64.h"
#include "adapters/shared/launcher/chacha20.h"
#include "adapters/shared/launcher/fail.h"

struct plan_reader {
    FILE *store; /* every file of the plan, one after another */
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

static void read_cached_piece(struct plan_reader *reader)
{
    uint8_t wanted[WIRE_DIGEST_BYTES], found[WIRE_DIGEST_BYTES], key[WIRE_KEY_BYTES];
    struct record damage = {.kind = RECORD_DAMAGED, .code = (int64_t)reader->piece_count};
    char name[32];

    snprintf(name, sizeof name, WIRE_PIECE_NAME, reader->piece_count++);
    int fd = open(name, O_RDONLY | O_CLOEXEC);
    require(fd >= 0 && unlink(name) == 0, "take a file that Jobe was to provide");

    read_exactly(wanted, sizeof wanted);
    read_exactly(key, sizeof key);

    int store = fileno(reader->store);
    struct blake2b hash;

    blake2b_start(&hash, NULL);
    chacha20_apply(span_of_file(fd), key, (struct span){store, span_of_file(store).length, 0},
                   &hash);
    blake2b_finish(&hash, found);
    require(fseeko(reader->store, 0, SEEK_END) == 0, "store the plan");
    if (memcmp(wanted, found, sizeof found) != 0)
        report_add(reader->report, damage, (struct span){0});
    close(fd);
}

static struct span read_file(struct plan_reader *reader)
{
    int fd = fileno(reader->store);
    int64_t start = span_of_file(fd).length;

    for (int64_t pieces = read_number(); pieces > 0; pieces--) {
        bool is_cached = read_number();

        if (is_cached)
            read_cached_piece(reader);
        else
            read_bytes(reader->store);
    }
    return (struct span){fd, start, span_of_file(fd).length - start};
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

void plan_read(struct launcher_plan *plan, struct launcher_report *report)
{
    struct plan_reader reader = {.store = fdopen(span_new_file(), "w"), .report = report};

    require(reader.store != NULL, "allocate memory");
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
