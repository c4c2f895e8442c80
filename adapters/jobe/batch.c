#include "adapters/jobe/batch.h"

#include <string.h>

#include "adapters/jobe/languages.h"
#include "protocol/base/file.h"

/* Jobe copies every file of a request, also for runs that then have to wait for the next one. */
#define MAX_FILES 256
#define MAX_BYTES (16 * MIB)

static size_t count_fitting(const struct execution *execution, size_t first)
{
    size_t count = 0, files = 0;
    int64_t bytes = 0;

    for (; first + count < execution->run_count; count++) {
        const struct run *run = &execution->runs[first + count];

        files += 1 + run->files.count;
        bytes += file_size(run->stdin_path);
        for (size_t i = 0; i < run->files.count; i++)
            bytes += file_size(run->files.items[i]);
        if (count > 0 && (files > MAX_FILES || bytes > MAX_BYTES))
            break;
    }
    return count;
}

static struct batch_run copy_run(const struct run *run)
{
    struct batch_run copy = {.stdin_path = xstrdup(run->stdin_path), .limits = run->limits};

    string_list_add_all(&copy.argv, &run->argv);
    string_list_add_all(&copy.files, &run->files);
    string_list_add_all(&copy.env, &run->env);
    return copy;
}

struct batch *batch_new(const struct jobe *jobe, const struct execution *execution,
                        const char *folder, const struct progress *progress)
{
    struct batch *batch = xcalloc(1, sizeof *batch);
    size_t first = progress->runs_done;
    size_t count = progress->fetched_bytes > 0 ? 1 : count_fitting(execution, first);
    bool more_follow = first + count < execution->run_count;

    *batch = (struct batch){.holders = 1,
                            .folder = xstrdup(folder),
                            .launcher = xstrdup(jobe->survey.launcher),
                            .source_path = xstrdup(execution->program.source_path),
                            .runs = xcalloc(count, sizeof *batch->runs),
                            .run_count = count,
                            .first_run = first,
                            .wants_program = more_follow || execution->program.build_path,
                            .trusted = execution->program.trusted,
                            .progress = *progress};
    batch->program_path = batch_path(batch, BATCH_PROGRAM_FILE);
    memcpy(batch->secret, jobe->setup->secret, sizeof batch->secret);
    toolchain_init(&batch->toolchain, jobe_choose_language(execution->program.on_backend));
    for (size_t i = 0; i < count; i++)
        batch->runs[i] = copy_run(&execution->runs[first + i]);
    return batch;
}

struct batch *batch_hold(struct batch *batch)
{
    batch->holders++;
    return batch;
}

static void run_clear(struct batch_run *run)
{
    free(run->stdin_path);
    string_list_clear(&run->argv);
    string_list_clear(&run->files);
    string_list_clear(&run->env);
}

void batch_release(void *held)
{
    struct batch *batch = held;

    if (!batch || --batch->holders > 0)
        return;
    for (size_t i = 0; i < batch->run_count; i++)
        run_clear(&batch->runs[i]);
    toolchain_clear(&batch->toolchain);
    free(batch->runs);
    free(batch->folder);
    free(batch->launcher);
    free(batch->source_path);
    free(batch->program_path);
    free(batch->pieces);
    free(batch->compile_log);
    free(batch);
}

char *batch_path(const struct batch *batch, const char *name)
{
    return xasprintf("%s/%s", batch->folder, name);
}

char *batch_output_path(const struct batch *batch, size_t run_in_execution)
{
    return xasprintf("%s/%zu.out", batch->folder, run_in_execution);
}
