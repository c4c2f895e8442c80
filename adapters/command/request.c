#include "adapters/command/request.h"

#include <string.h>

static json_object *describe_env(const struct string_list *env)
{
    json_object *variables = json_new_object();

    for (size_t i = 0; i < env->count; i++) {
        char *name = xstrndup(env->items[i], strcspn(env->items[i], "="));

        json_set_string(variables, name, env->items[i] + strlen(name) + 1);
        free(name);
    }
    return variables;
}

/* What the runs of a solution and of an interactor have in common. */
static json_object *describe_start(const struct run *run)
{
    json_object *description = json_new_object();

    json_set(description, "argv", json_new_strings(&run->argv));
    json_set(description, "files", json_new_strings(&run->files));
    if (run->env.count)
        json_set(description, "env", describe_env(&run->env));
    json_set_int(description, "timeMs", run->limits.time_ms);
    json_set_int(description, "memoryBytes", run->limits.memory_bytes);
    json_set_int(description, "outputBytes", run->limits.output_bytes);
    return description;
}

static json_object *describe_run(const struct run *run)
{
    json_object *description = describe_start(run);

    json_set_string(description, "id", run->id);
    if (run->joins_stderr)
        json_set_bool(description, "joinStderr", true);
    if (run->interactor) {
        json_object *interactor = describe_start(run->interactor);

        json_set_string(interactor, "answer", run->interactor->stdout_path);
        json_set(description, "interactor", interactor);
    } else {
        json_set_string(description, "stdin", run->stdin_path);
        json_set_string(description, "stdout", run->stdout_path);
    }
    return description;
}

static json_object *describe_recipe(const struct language *language)
{
    json_object *recipe = json_new_object();

    json_set_string(recipe, "file", language->family->file_name);
    json_set_string(recipe, "build", language->build_line);
    json_set_string(recipe, "start", language->start_line);
    return recipe;
}

static json_object *describe_program(const struct program *program)
{
    const struct backend_language *language = program->on_backend;
    json_object *description = json_new_object();

    json_set_string(description, "language",
                    language->judge_id ? language->judge_id : language->id);
    if (program->language->build_line)
        json_set(description, "recipe", describe_recipe(program->language));
    if (program->trusted)
        json_set_bool(description, "trusted", true);
    json_set_string(description, "build", program->build_path);
    return description;
}

json_object *command_describe_execution(const struct execution *execution)
{
    json_object *description = describe_program(&execution->program);
    json_object *runs = json_new_array();

    if (execution->interactor)
        json_set(description, "interactor", describe_program(execution->interactor));
    for (size_t i = 0; i < execution->run_count; i++)
        json_append(runs, describe_run(&execution->runs[i]));
    json_set(description, "runs", runs);
    return description;
}

/* With a checker or an interactor, a test need not have the file. */
static void add_test_file(json_object *description, const char *member,
                          const struct package *package, const char *file)
{
    char *path = file ? xasprintf("%s/tests/%s", package->folder, file) : NULL;

    json_set_string(description, member, path);
    free(path);
}

static json_object *describe_tests(const struct ticket_package *read)
{
    const struct package *package = read->package;
    json_object *tests = json_new_array();

    for (size_t i = 0; i < package->test_count; i++) {
        const struct package_test *test = &package->tests[i];
        struct run_limits limits = package_test_limits(package, i, read->language);
        json_object *description = json_new_object();

        json_set_string(description, "name", test->name);
        add_test_file(description, "input", package, test->input_file);
        add_test_file(description, "output", package, test->output_file);
        json_set_int(description, "timeMs", limits.time_ms);
        json_set_int(description, "memoryBytes", limits.memory_bytes);
        json_append(tests, description);
    }
    return tests;
}

static json_object *describe_package_program(const struct package_program *program)
{
    if (!program->source_path)
        return NULL;

    json_object *description = json_new_object();

    json_set_string(description, "source", program->source_path);
    json_set_string(description, "language", program->language);
    return description;
}

json_object *command_describe_ticket(const struct ticket *ticket)
{
    const struct submission *submission = ticket->submission;
    const struct package *package = ticket->read.package;
    json_object *description = json_new_object();

    json_set_string(description, "jobId", submission->job_id);
    json_set_string(description, "submissionId", submission->submission_id);
    if (submission->is_probe)
        json_set_bool(description, "probe", true);
    json_set_string(description, "problemType", submission->problem_type);
    json_set_string(description, "problem", ticket->problem);
    json_set_string(description, "language", ticket_language(ticket));
    json_set_string(description, "fileName", submission->file_name);
    json_set_string(description, "package", submission->package_folder);
    if (package) {
        json_set(description, "tests", describe_tests(&ticket->read));
        json_set(description, "checker", describe_package_program(&package->checker));
        json_set(description, "interactor", describe_package_program(&package->interactor));
    }
    json_set(description, "props", json_object_get(submission->props));
    json_set(description, "problemVersionProps",
             json_object_get(submission->problem_version_props));
    json_set(description, "config", json_object_get(submission->config));
    return description;
}
