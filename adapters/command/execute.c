/* `kind: executor`. The answer is checked whole before any run is passed on, since a guess at what
 * a judge meant could become a verdict. */
#include <errno.h>
#include <signal.h>
#include <strings.h>
#include <sys/stat.h>

#include "adapters/command/answer.h"
#include "adapters/command/exchange.h"
#include "adapters/command/request.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

#define MAX_EXIT_CODE 255

struct status_name {
    const char *name;
    enum run_status status;
};

static const struct status_name statuses[] = {
    {"exited", RUN_EXITED},
    {"signalled", RUN_SIGNALLED},
    {"timeLimit", RUN_CPU_LIMIT},
    {"memoryLimit", RUN_MEMORY_LIMIT},
    {"outputLimit", RUN_OUTPUT_LIMIT},
    {0},
};

static const struct status_name time_limits[] = {
    {"cpu", RUN_CPU_LIMIT},
    {"wall", RUN_WALL_LIMIT},
    {"idle", RUN_IDLE_LIMIT},
    {0},
};

/* Leaves `status` alone if the member is absent. */
static bool read_status(json_object *report, const char *member, const struct status_name *known,
                        enum run_status *status, struct error *error)
{
    if (!json_has(report, member))
        return true;
    for (; known->name; known++) {
        if (text_equal(known->name, json_member_string(report, member))) {
            *status = known->status;
            return true;
        }
    }
    return error_set(error, "unknown \"%s\" %.40s", member,
                     json_print(json_object_object_get(report, member)));
}

/* Unknown members are ignored, but this one would let a crash pass for a clean exit. */
static bool check_exit_code_spelling(json_object *report, struct error *error)
{
    json_object_object_foreach (report, name, value)
        if ((strcasecmp(name, "exitcode") == 0 || strcasecmp(name, "exit_code") == 0) &&
            json_object_get_int64(value) != 0 && !json_has(report, "exitCode"))
            return error_set(error, "\"%s\" must be spelled \"exitCode\"", name);
    return true;
}

static bool read_ending(json_object *report, struct run_result *result, struct error *error)
{
    enum run_status time_limit = RUN_CPU_LIMIT;

    if (!answer_require(report, "status", error) ||
        !read_status(report, "status", statuses, &result->status, error) ||
        !read_status(report, "limit", time_limits, &time_limit, error))
        return false;

    switch (result->status) {
    case RUN_EXITED:
        if (!answer_code(report, "signal", 0, 0, &result->signal, error))
            return error_set(error, "it \"exited\", yet has a \"signal\"");
        return check_exit_code_spelling(report, error) &&
               answer_code(report, "exitCode", 0, MAX_EXIT_CODE, &result->exit_code, error);
    case RUN_SIGNALLED:
        return answer_require(report, "signal", error) &&
               answer_code(report, "signal", 1, NSIG - 1, &result->signal, error);
    case RUN_CPU_LIMIT:
        result->status = time_limit;
        return true;
    default:
        return true;
    }
}

static bool read_result(json_object *report, struct run_result *result, struct error *error)
{
    *result = (struct run_result){0};
    return read_ending(report, result, error) && answer_require(report, "timeMs", error) &&
           answer_amount(report, "timeMs", ANSWER_MAX_TIME_MS, &result->time_ms, error) &&
           answer_amount(report, "memoryBytes", ANSWER_MAX_MEMORY_BYTES, &result->memory_bytes,
                         error);
}

/* A link is refused: a solution could have aimed it at the expected output. */
static bool check_output(const char *path, const char *member, bool required, struct error *error)
{
    struct stat status;

    if (lstat(path, &status) == 0)
        return S_ISREG(status.st_mode) ||
               error_set(error, "its \"%s\" is not a regular file", member);
    if (errno == ENOENT && !required)
        return file_write(path, "", 0, error);
    return error_errno(error, "its \"%s\" file was not written", member);
}

/* An interactor that writes no answer is the package's fault, not the judge's. */
static bool read_interactor_run(struct run *run, json_object *report, struct error *error)
{
    if (!report)
        return error_set(error, "it has no object \"interactor\"");
    return (read_result(report, &run->result, error) &&
            check_output(run->stdout_path, "answer", false, error)) ||
           error_prefix(error, "its \"interactor\"");
}

static bool read_run(struct run *run, json_object *report, struct error *error)
{
    if (!report)
        return error_set(error, "run \"%s\" is missing", run->id);

    bool ok = read_result(report, &run->result, error);
    if (ok && run->interactor)
        ok = read_interactor_run(run->interactor,
                                 json_member(report, "interactor", json_type_object), error);
    else if (ok)
        ok = check_output(run->stdout_path, "stdout", run->result.status == RUN_EXITED, error);
    return ok || error_prefix(error, "run \"%s\"", run->id);
}

/* `by_id` is an object, used as a hash table. */
static bool index_reports(json_object *reports, json_object *by_id, struct error *error)
{
    for (size_t i = 0; i < json_object_array_length(reports); i++) {
        json_object *report = json_object_array_get_idx(reports, i);
        const char *id = json_member_string(report, "id");

        if (!id)
            return error_set(error, "item %zu of \"runs\" has no string \"id\"", i + 1);
        if (json_has(by_id, id))
            return error_set(error, "run \"%.40s\" is there twice", id);
        json_set(by_id, id, json_object_get(report));
    }
    return true;
}

static bool read_runs(struct execution *execution, json_object *reports, struct error *error)
{
    size_t count = json_object_array_length(reports);

    if (count > execution->run_count)
        return error_set(error, "it has %zu runs for the %zu that were asked for", count,
                         execution->run_count);

    json_object *by_id = json_new_object();
    bool ok = index_reports(reports, by_id, error);

    for (size_t i = 0; ok && i < execution->run_count; i++) {
        struct run *run = &execution->runs[i];

        ok = read_run(run, json_object_object_get(by_id, run->id), error);
    }
    json_object_put(by_id);
    return ok;
}

static bool take_refusal(json_object *answer, const char *member, struct program *program,
                         struct error *error)
{
    if (json_has(answer, "runs"))
        return error_set(error, "it has both \"%s\" and \"runs\"", member);
    program->refused = answer_text(answer, member, BUILD_LOG_BYTES, &program->build_log, error);
    return program->refused;
}

static bool take_runs(struct execution *execution, json_object *answer, struct error *error)
{
    json_object *reports = json_member(answer, "runs", json_type_array);

    if (execution->interactor && json_has(answer, "interactorCompileError"))
        return take_refusal(answer, "interactorCompileError", execution->interactor, error);
    if (json_has(answer, "compileError"))
        return take_refusal(answer, "compileError", &execution->program, error);
    if (!reports)
        return error_set(error, "it has neither \"compileError\" nor an array of \"runs\"");
    if (!answer_text(answer, "compileLog", BUILD_LOG_BYTES, &execution->program.build_log, error) ||
        !read_runs(execution, reports, error))
        return false;

    for (size_t i = 0; i < execution->run_count; i++)
        execution->run_ended(execution, &execution->runs[i]);
    return true;
}

static enum outcome take_answer(const struct question *question, json_object *answer,
                                struct error *error)
{
    char *refusal = json_has(answer, "runs") ? NULL : json_member_text(answer, "refused", KIB);

    if (!refusal)
        return take_runs(question->subject, answer, error) ? OUTCOME_DONE : OUTCOME_FAILED;
    error_write(error, "%s", refusal);
    free(refusal);
    return OUTCOME_UNFIT;
}

struct call *command_execute(struct judge *judge, struct execution *execution, outcome_fn *done,
                             void *context)
{
    struct command_backend *script = (struct command_backend *)judge;
    struct question question = {
        .script = script,
        .argv = script->command,
        .document = command_describe_execution(execution),
        .source_path = execution->program.source_path,
        .source_name = execution->program.on_backend->file_name,
        .interactor = execution->interactor,
        .folder = execution->folder,
        .take_answer = take_answer,
        .subject = execution,
    };

    return exchange_start(&question, done, context);
}
