#include "gateway/doctor/specimen.h"

#include <string.h>
#include <sys/param.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"
#include "protocol/problem/outcome.h"

#define DEADLINE_MS (2 * MINUTE_MS)
#define AMPLE_TIME_MS (5 * SECOND_MS)
#define SHORT_TIME_MS 200
#define AMPLE_MEMORY_BYTES (256 * MIB)
#define SCANT_MEMORY_BYTES (64 * MIB)
#define OUTPUT_BYTES (64 * KIB)
#define EXPECTED "right"

extern const char specimen_source_c[], specimen_source_python[];

static const struct behaviour {
    const char *id;
    const char *order; /* the program's input */
    const char *description;
    enum test_reason reason;
} behaviours[] = {
    {"timed1", "work", "a correct program", REASON_NONE},
    {"timed2", "work", "a correct program", REASON_NONE},
    {"timed3", "work", "a correct program", REASON_NONE},
    {"wrong", "err", "a wrong program", REASON_WRONG_ANSWER},
    {"crash", "crash", "a program that aborts", REASON_RUNTIME_ERROR},
    {"exit", "fail", "a program that exits with 3", REASON_RUNTIME_ERROR},
    {"slow", "loop", "an endless loop", REASON_TIME_LIMIT},
    {"hungry", "hoard", "a program that uses 100 MiB where 64 are allowed", REASON_MEMORY_LIMIT},
};

struct specimen {
    struct call call;
    struct call *running;
    struct loop *loop;
    struct timer *deadline;
    struct error why; /* what the deadline will report */
    char *folder;
    struct string_list paths;
    const char *expected_path;
    struct run runs[COUNT_OF(behaviours)];
    struct execution execution;
    int64_t *time_ms;
    outcome_fn *done;
    void *context;
};

const char *specimen_source(const struct language *language)
{
    if (language->unofficial)
        return NULL;
    return specimen_is_compiled(language) ? specimen_source_c : specimen_source_python;
}

bool specimen_is_compiled(const struct language *language)
{
    return !text_equal(language->family->name, "python");
}

static void specimen_free(struct call *call)
{
    struct specimen *specimen = (struct specimen *)call;

    call_cancel(&specimen->running);
    timer_free(specimen->deadline);
    if (specimen->folder)
        worker_remove_tree(specimen->loop, specimen->folder);
    string_list_clear(&specimen->paths);
    free(specimen->execution.program.compiler);
    free(specimen->execution.program.build_log);
    free(specimen->folder);
    free(specimen);
}

static void finish(struct specimen *specimen, enum outcome outcome, const char *why)
{
    specimen->done(specimen->context, outcome, why);
    specimen_free(&specimen->call);
}

static void on_deadline(void *context)
{
    struct specimen *specimen = context;

    call_cancel(&specimen->running);
    finish(specimen, OUTCOME_FAILED, specimen->why.text);
}

static const char *verdict_of(enum test_reason reason)
{
    return reason == REASON_NONE ? "Accepted" : test_reason_verdict(reason);
}

/* By the rules that a job's tests are judged by. */
static bool check_run(struct specimen *specimen, const struct behaviour *behaviour,
                      const struct run *run)
{
    struct comparison comparison;

    if (!compare_files(run->stdout_path, specimen->expected_path, &comparison, &specimen->why))
        return false;
    enum test_reason reason = outcome_of_run(&run->result, &run->limits, &comparison).reason;

    return reason == behaviour->reason ||
           error_set(&specimen->why, "%s got \"%s\" in place of \"%s\"", behaviour->description,
                     verdict_of(reason), verdict_of(behaviour->reason));
}

static bool check_runs(struct specimen *specimen)
{
    const struct program *program = &specimen->execution.program;
    int64_t fastest_ms = INT64_MAX;

    if (program->refused)
        return error_set(&specimen->why, "the compiler refused a correct program: %s",
                         program->build_log ? program->build_log : "no message");
    for (size_t i = 0; i < COUNT_OF(behaviours); i++) {
        if (!check_run(specimen, &behaviours[i], &specimen->runs[i]))
            return false;
        if (behaviours[i].reason == REASON_NONE)
            fastest_ms = MIN(fastest_ms, specimen->runs[i].result.time_ms);
    }
    *specimen->time_ms = fastest_ms;
    return fastest_ms > 0 || error_set(&specimen->why, "a long computation took no time");
}

static void on_executed(void *context, enum outcome outcome, const char *why)
{
    struct specimen *specimen = context;

    specimen->running = NULL;
    if (outcome != OUTCOME_DONE || check_runs(specimen))
        finish(specimen, outcome, why);
    else
        finish(specimen, OUTCOME_FAILED, specimen->why.text);
}

static void leave_run_for_later(struct execution *execution, struct run *run)
{
    (void)execution;
    (void)run;
}

static const char *path_of(struct specimen *specimen, const char *name, const char *ending)
{
    string_list_printf(&specimen->paths, "%s/%s%s", specimen->folder, name, ending);
    return specimen->paths.items[specimen->paths.count - 1];
}

static bool lay_out_run(struct specimen *specimen, const struct behaviour *behaviour,
                        struct run *run)
{
    *run = (struct run){
        .id = behaviour->id,
        .stdin_path = path_of(specimen, behaviour->id, ".in"),
        .stdout_path = path_of(specimen, behaviour->id, ".out"),
        .limits = {behaviour->reason == REASON_TIME_LIMIT ? SHORT_TIME_MS : AMPLE_TIME_MS,
                   behaviour->reason == REASON_MEMORY_LIMIT ? SCANT_MEMORY_BYTES
                                                            : AMPLE_MEMORY_BYTES,
                   OUTPUT_BYTES},
    };
    return file_write(run->stdin_path, behaviour->order, strlen(behaviour->order), &specimen->why);
}

static bool lay_out(struct specimen *specimen, const char *work_folder,
                    const struct backend_language *on_backend)
{
    const struct language *language = on_backend->language;
    const char *source = specimen_source(language);
    struct execution *execution = &specimen->execution;

    specimen->folder = file_make_unique_folder(work_folder, "specimen", &specimen->why);
    if (!specimen->folder)
        return false;
    for (size_t i = 0; i < COUNT_OF(behaviours); i++)
        if (!lay_out_run(specimen, &behaviours[i], &specimen->runs[i]))
            return false;
    specimen->expected_path = path_of(specimen, "expected", "");
    *execution = (struct execution){
        .program = {.language = language,
                    .on_backend = on_backend,
                    .source_path = path_of(specimen, language->family->file_name, "")},
        .runs = specimen->runs,
        .run_count = COUNT_OF(behaviours),
        .folder = path_of(specimen, "call", ""),
        .run_ended = leave_run_for_later,
    };
    return file_make_folders(execution->folder, &specimen->why) &&
           file_write(specimen->expected_path, EXPECTED, strlen(EXPECTED), &specimen->why) &&
           file_write(execution->program.source_path, source, strlen(source), &specimen->why);
}

struct call *specimen_run(const struct member *member, const struct backend_language *language,
                          int64_t *time_ms, outcome_fn *done, void *context)
{
    struct specimen *specimen = xcalloc(1, sizeof *specimen);
    struct backend *backend = member->backend;
    int64_t allowed_ms = member->config->timeout_ms ? member->config->timeout_ms : DEADLINE_MS;

    *specimen = (struct specimen){.call = {specimen_free},
                                  .loop = member->setup->loop,
                                  .deadline = timer_new(member->setup->loop, on_deadline, specimen),
                                  .done = done,
                                  .context = context};
    specimen->time_ms = time_ms;
    error_set(&specimen->why, "no answer within %s", clock_format_duration(allowed_ms).text);
    if (lay_out(specimen, member->setup->work_folder, language))
        specimen->running =
            backend->calls->execute(backend, &specimen->execution, on_executed, specimen);
    timer_set(specimen->deadline, specimen->running ? allowed_ms : 0);
    return &specimen->call;
}
