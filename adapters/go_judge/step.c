#include "adapters/go_judge/step.h"

#include <string.h>
#include <sys/param.h>

#include "adapters/go_judge/api.h"
#include "adapters/go_judge/cleanup.h"
#include "adapters/go_judge/cmd.h"
#include "adapters/shared/build_end.h"
#include "protocol/base/text.h"

#define MESSAGES "messages"

/* An interactor outlasts the solution by this much, to give its answer. */
#define INTERACTOR_GRACE_MS (5 * SECOND_MS)

/* The judge may fail to copy the source in without saying so; 126 then blames the machine. It
 * stores a file under the name that it has in the folder, so the program is renamed. A run
 * with a user of its own can only copy a file that it was given. */
static const char build_and_rename[] =
    "test -f \"$1\" || { echo the source did not arrive; exit 126; }; "
    "from=$2 to=$3; shift 3; \"$@\" && { mv \"$from\" \"$to\" 2>/dev/null || cp \"$from\" \"$to\"; "
    "}";

static const struct cmd_limits build_limits = {.time_ms = BUILD_TIME_MS,
                                               .wall_ms = BUILD_TIME_MS,
                                               .memory_bytes = BUILD_MEMORY_BYTES,
                                               .processes = UNOFFICIAL_PROCESSES};

json_object *step_build_request(const struct go_judge_steps *steps,
                                const struct go_judge_program *staged)
{
    const struct toolchain *toolchain = &staged->toolchain;
    const char *stored_name = file_set_file_name(steps->files);
    const char *shell[] = {
        "sh",       "-c", build_and_rename, "sh", toolchain->source_name, toolchain->program_name,
        stored_name};
    struct string_list argv = {0}, environment = {0};

    for (size_t i = 0; i < COUNT_OF(shell); i++)
        string_list_add(&argv, shell[i]);
    string_list_add_all(&argv, &toolchain->build);
    toolchain_add_environment(toolchain, BUILD_MEMORY_BYTES, &environment);

    json_object *cmd = cmd_new(&argv, &environment, &build_limits);
    cmd_set_streams(cmd, cmd_empty_file(), cmd_collector(MESSAGES, BUILD_LOG_BYTES),
                    cmd_collector(MESSAGES, BUILD_LOG_BYTES));
    cmd_add_file(cmd, toolchain->source_name,
                 file_set_refer(steps->files, staged->program->source_path, FILE_FOR_ONE_STEP));
    cmd_keep(cmd, stored_name, BUILD_PROGRAM_BYTES);
    string_list_clear(&environment);
    string_list_clear(&argv);
    return cmd_alone(cmd);
}

static bool has_count(json_object *results, size_t count, struct error *error)
{
    return json_object_array_length(results) == count ||
           error_set(error, "go-judge gave %zu results for %zu commands",
                     json_object_array_length(results), count);
}

static bool find_stored(const struct go_judge_steps *steps, json_object *reported,
                        struct go_judge_product *product, struct error *error)
{
    product->id = json_member_string(json_member(reported, "fileIds", json_type_object),
                                     file_set_file_name(steps->files));
    return go_judge_is_file_id(product->id) ||
           error_set(error, "go-judge did not store what a command made");
}

static bool judge_build(struct go_judge_program *staged, json_object *reported,
                        const struct cmd_ending *ending, struct error *error)
{
    struct program *program = staged->program;
    char *messages = json_member_text(json_member(reported, "files", json_type_object), MESSAGES,
                                      BUILD_LOG_BYTES);
    struct build_end end = {.result = ending->result,
                            .program_bytes = ending->file_too_large ? BUILD_PROGRAM_BYTES + 1 : 0,
                            .messages = messages,
                            .source_name = staged->toolchain.source_name,
                            .shown_path = staged->toolchain.shown_path};

    if (!messages)
        return error_set(error, "go-judge did not return the compiler's messages");
    text_replace(&program->build_log, NULL);
    bool ok = build_end_judge(&end, &program->refused, &program->build_log, error);
    free(messages);
    return ok;
}

enum outcome step_read_build(const struct go_judge_steps *steps, struct go_judge_program *staged,
                             json_object *results, struct go_judge_product *product,
                             struct error *error)
{
    json_object *reported = json_object_array_get_idx(results, 0);
    struct cmd_ending ending;

    *product = (struct go_judge_product){.path = staged->built_path,
                                         .max_bytes = BUILD_PROGRAM_BYTES,
                                         .lifetime = FILE_FOR_WHOLE_CALL};
    if (!has_count(results, 1, error))
        return OUTCOME_FAILED;
    enum outcome outcome = cmd_read_ending(reported, &build_limits, &ending, error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    if (!judge_build(staged, reported, &ending, error))
        return OUTCOME_FAILED;
    if (!staged->program->refused)
        return find_stored(steps, reported, product, error) ? OUTCOME_DONE : OUTCOME_FAILED;
    if (json_has(reported, "fileIds"))
        cleanup_sweep_soon(steps->service->cleanup); /* it was built, but over a limit */
    return OUTCOME_DONE;
}

static struct cmd_limits limits_of(const struct go_judge_program *staged, const struct run *run)
{
    int64_t time_ms = run->limits.time_ms;

    return (struct cmd_limits){.time_ms = run_stop_time_ms(time_ms),
                               .wall_ms = run_wall_limit_ms(time_ms),
                               .memory_bytes = run->limits.memory_bytes,
                               .processes = staged->toolchain.processes};
}

static struct cmd_limits interactor_limits(const struct go_judge_steps *steps,
                                           const struct run *run)
{
    struct cmd_limits limits = limits_of(&steps->interactor, run->interactor);

    limits.wall_ms =
        MAX(limits.wall_ms, run_wall_limit_ms(run->limits.time_ms) + INTERACTOR_GRACE_MS);
    return limits;
}

/* What an argument is called on the judge. */
static char *place_of(const struct go_judge_steps *steps, const struct run *run,
                      const char *argument)
{
    if (text_equal(argument, run->stdout_path))
        return xstrdup(file_set_file_name(steps->files));
    return argument[0] == '/' ? xasprintf("in/%s", basename(argument)) : xstrdup(argument);
}

/* All but the streams. */
static json_object *start_command(const struct go_judge_steps *steps,
                                  const struct go_judge_program *staged, const struct run *run,
                                  struct cmd_limits limits)
{
    struct string_list argv = {0}, environment = {0};

    toolchain_add_start(&staged->toolchain, run, &argv);
    for (size_t i = 0; i < run->argv.count; i++) {
        char *place = place_of(steps, run, run->argv.items[i]);

        string_list_add(&argv, place);
        free(place);
    }
    toolchain_add_environment(&staged->toolchain, limits.memory_bytes, &environment);
    string_list_add_all(&environment, &run->env);

    json_object *cmd = cmd_new(&argv, &environment, &limits);
    cmd_add_file(cmd, staged->toolchain.program_name,
                 file_set_refer(steps->files, staged->built_path, FILE_FOR_WHOLE_CALL));
    for (size_t i = 0; i < run->files.count; i++) {
        const char *path = run->files.items[i];
        char *place = place_of(steps, run, path);
        bool is_input = text_equal(path, run->argv.items[0]);

        cmd_add_file(cmd, place,
                     is_input ? file_set_refer_to_input(steps->files, path)
                              : file_set_refer(steps->files, path, FILE_FOR_ONE_STEP));
        free(place);
    }
    string_list_clear(&environment);
    string_list_clear(&argv);
    return cmd;
}

static json_object *join_interactor(const struct go_judge_steps *steps, const struct run *run,
                                    json_object *solution)
{
    const char *answer = file_set_file_name(steps->files);
    json_object *interactor =
        start_command(steps, &steps->interactor, run->interactor, interactor_limits(steps, run));

    cmd_set_streams(solution, NULL, NULL, cmd_collector(CMD_DISCARDED, 0));
    cmd_set_streams(interactor, NULL, NULL, cmd_collector(CMD_DISCARDED, 0));
    cmd_add_file(interactor, answer, cmd_empty_file());
    cmd_keep(interactor, answer, run->interactor->limits.output_bytes);
    json_set_bool(interactor, "copyOutTruncate", true);
    return cmd_join(solution, interactor);
}

json_object *step_run_request(const struct go_judge_steps *steps, const struct run *run)
{
    const char *output = file_set_file_name(steps->files);
    json_object *cmd =
        start_command(steps, &steps->solution, run, limits_of(&steps->solution, run));

    if (run->interactor)
        return join_interactor(steps, run, cmd);
    cmd_set_streams(
        cmd,
        run->stdin_path ? file_set_refer_to_input(steps->files, run->stdin_path) : cmd_empty_file(),
        cmd_collector(output, run->limits.output_bytes), cmd_collector(CMD_DISCARDED, 0));
    cmd_keep(cmd, output, run->limits.output_bytes);
    return cmd_alone(cmd);
}

static enum outcome read_result(json_object *reported, struct cmd_limits limits, struct run *run,
                                struct error *error)
{
    struct cmd_ending ending;
    enum outcome outcome = cmd_read_ending(reported, &limits, &ending, error);

    if (outcome != OUTCOME_DONE)
        return outcome;
    run->result = ending.result;
    if (ending.file_too_large)
        run->result.status = RUN_OUTPUT_LIMIT;

    /* The official Runner would have stopped it there, so the time that it went on is not its own.
     */
    if (run->result.status == RUN_OUTPUT_LIMIT)
        run->result.time_ms = MIN(run->result.time_ms, run->limits.time_ms);
    return OUTCOME_DONE;
}

enum outcome step_read_run(const struct go_judge_steps *steps, struct run *run,
                           json_object *results, struct go_judge_product *product,
                           struct error *error)
{
    const struct run *writer = run->interactor ? run->interactor : run;
    json_object *reported = json_object_array_get_idx(results, 0);

    /* The judge keeps one byte past the limit. */
    *product = (struct go_judge_product){.path = writer->stdout_path,
                                         .max_bytes = writer->limits.output_bytes + 1,
                                         .lifetime = FILE_FOR_ONE_STEP};
    if (!has_count(results, run->interactor ? 2 : 1, error))
        return OUTCOME_FAILED;
    enum outcome outcome = read_result(reported, limits_of(&steps->solution, run), run, error);
    if (outcome == OUTCOME_DONE && run->interactor) {
        reported = json_object_array_get_idx(results, 1);
        outcome = read_result(reported, interactor_limits(steps, run), run->interactor, error);
    }
    if (outcome == OUTCOME_DONE && !find_stored(steps, reported, product, error))
        return OUTCOME_FAILED;
    return outcome;
}

bool step_outlived_memory_limit(const struct run *run, json_object *results)
{
    int64_t code;

    return run->result.status == RUN_MEMORY_LIMIT &&
           json_member_int(json_object_array_get_idx(results, 0), "exitStatus", &code) && code == 0;
}
