#include "adapters/shared/launch.h"

#include <string.h>

#include "protocol/base/file.h"

/* A checker is given the input, the solution's output and the expected output. */
#define CHECKED_ARGUMENT 1

static void add_argument(struct launch_run *copy, const struct run *run, const char *argument)
{
    if (!string_list_has(&run->files, argument)) {
        string_list_add(&copy->argv, argument);
        return;
    }
    string_list_printf(&copy->argv, "files/%s", basename(argument));
    if (!string_list_has(&copy->file_paths, argument)) {
        string_list_add(&copy->file_paths, argument);
        string_list_add(&copy->file_names, copy->argv.items[copy->argv.count - 1]);
        copy->input_bytes += file_size(argument);
    }
}

static struct launch_run copy_run(const struct launch *launch, const struct run *run)
{
    struct launch_run copy = {.stdin_path = xstrdup(run->stdin_path),
                              .limits = run->limits,
                              .input_bytes = file_size(run->stdin_path),
                              .expected_bytes = run->expected_bytes,
                              .is_compared = run->is_compared,
                              .output_path = xasprintf("%s/%s.out", launch->folder, run->id)};

    toolchain_add_start(&launch->toolchain, run, &copy.argv);
    for (size_t i = 0; i < run->argv.count; i++)
        add_argument(&copy, run, run->argv.items[i]);
    if (run->argv.count > CHECKED_ARGUMENT) {
        copy.checked_path = xstrdup(run->argv.items[CHECKED_ARGUMENT]);
        copy.checked_bytes = file_size(copy.checked_path);
    }
    toolchain_add_environment(&launch->toolchain, run->limits.memory_bytes, &copy.environment);
    string_list_add_all(&copy.environment, &run->env);
    return copy;
}

struct launch *launch_new(const struct execution *execution, const struct language *language,
                          const char *folder)
{
    struct launch *launch = xcalloc(1, sizeof *launch);

    *launch = (struct launch){.holders = 1,
                              .source_path = xstrdup(execution->program.source_path),
                              .is_trusted = execution->program.trusted,
                              .keeps_build = execution->program.build_path != NULL,
                              .runs = xcalloc(execution->run_count + 1, sizeof *launch->runs),
                              .run_count = execution->run_count,
                              .folder = xstrdup(folder),
                              .program_path = xasprintf("%s/program", folder),
                              .request_path = xasprintf("%s/request.json", folder),
                              .answer_path = xasprintf("%s/answer.json", folder)};
    toolchain_init(&launch->toolchain, language);
    toolchain_use_precompiled(&launch->toolchain, &execution->program);
    for (size_t i = 0; i < execution->run_count; i++)
        launch->runs[i] = copy_run(launch, &execution->runs[i]);
    return launch;
}

struct launch *launch_hold(struct launch *launch)
{
    launch->holders++;
    return launch;
}

static void run_clear(struct launch_run *run)
{
    free(run->stdin_path);
    free(run->checked_path);
    free(run->output_path);
    string_list_clear(&run->argv);
    string_list_clear(&run->environment);
    string_list_clear(&run->file_paths);
    string_list_clear(&run->file_names);
}

void launch_release(void *held)
{
    struct launch *launch = held;

    if (!launch || --launch->holders > 0)
        return;
    for (size_t i = 0; i < launch->run_count; i++)
        run_clear(&launch->runs[i]);
    toolchain_clear(&launch->toolchain);
    free(launch->launcher);
    free(launch->source_path);
    free(launch->runs);
    free(launch->folder);
    free(launch->program_path);
    free(launch->request_path);
    free(launch->answer_path);
    free(launch->pieces);
    free(launch->build_log);
    free(launch);
}
