#include "adapters/qingdao/assignment.h"

#include <string.h>

#include "protocol/base/file.h"

static void add_argument(struct assigned_run *copy, const struct run *run, const char *argument)
{
    if (!string_list_has(&run->files, argument)) {
        string_list_add(&copy->argv, argument);
        return;
    }
    string_list_printf(&copy->argv, "files/%s", basename(argument));
    if (!string_list_has(&copy->files, argument)) {
        string_list_add(&copy->files, argument);
        string_list_add(&copy->names, copy->argv.items[copy->argv.count - 1]);
        copy->input_bytes += file_size(argument);
    }
}

static struct assigned_run copy_run(const struct toolchain *toolchain, const struct run *run,
                                    const char *folder)
{
    struct assigned_run copy = {.stdin_path = xstrdup(run->stdin_path),
                                .limits = run->limits,
                                .input_bytes = file_size(run->stdin_path),
                                .expected_bytes = run->expected_bytes,
                                .output_path = xasprintf("%s/%s.out", folder, run->id)};

    string_list_add_all(&copy.argv, &toolchain->start);
    for (size_t i = 0; i < run->argv.count; i++)
        add_argument(&copy, run, run->argv.items[i]);
    toolchain_add_environment(toolchain, run->limits.memory_bytes, &copy.environment);
    string_list_add_all(&copy.environment, &run->env);
    return copy;
}

struct assignment *assignment_new(const struct execution *execution, const char *folder,
                                  const char *launcher)
{
    struct assignment *assignment = xcalloc(1, sizeof *assignment);
    struct toolchain *toolchain = &assignment->toolchain;

    *assignment =
        (struct assignment){.holders = 1,
                            .launcher = xstrdup(launcher),
                            .source_path = xstrdup(execution->program.source_path),
                            .keeps_build = execution->program.build_path != NULL,
                            .runs = xcalloc(execution->run_count + 1, sizeof *assignment->runs),
                            .run_count = execution->run_count,
                            .program_path = xasprintf("%s/program", folder),
                            .request_path = xasprintf("%s/request.json", folder),
                            .answer_path = xasprintf("%s/answer.json", folder),
                            .report_path = xasprintf("%s/report", folder)};
    toolchain_init(toolchain, execution->program.language);
    toolchain_add_environment(toolchain, BUILD_MEMORY_BYTES, &assignment->build_environment);
    for (size_t i = 0; i < execution->run_count; i++)
        assignment->runs[i] = copy_run(toolchain, &execution->runs[i], folder);
    return assignment;
}

struct assignment *assignment_hold(struct assignment *assignment)
{
    assignment->holders++;
    return assignment;
}

static void clear_run(struct assigned_run *run)
{
    free(run->stdin_path);
    free(run->output_path);
    string_list_clear(&run->argv);
    string_list_clear(&run->environment);
    string_list_clear(&run->files);
    string_list_clear(&run->names);
}

void assignment_release(void *held)
{
    struct assignment *assignment = held;

    if (!assignment || --assignment->holders > 0)
        return;
    for (size_t i = 0; i < assignment->run_count; i++)
        clear_run(&assignment->runs[i]);
    toolchain_clear(&assignment->toolchain);
    string_list_clear(&assignment->build_environment);
    free(assignment->launcher);
    free(assignment->source_path);
    free(assignment->runs);
    free(assignment->program_path);
    free(assignment->request_path);
    free(assignment->answer_path);
    free(assignment->report_path);
    free(assignment->build_messages);
    free(assignment);
}
