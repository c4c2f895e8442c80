/* All that an executor answers, from its probe to the last of two runs, and with that the
 * launcher's report. The words "python" and "joined" in the first part change the job. */
#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/problem/outcome.h"
#include "tests/fuzz/support/backend.h"
#include "tests/fuzz/support/invariants.h"

#define RUNS 2

struct job {
    struct execution execution;
    struct program interactor;
    struct run runs[RUNS], interactor_runs[RUNS];
    int endings[RUNS];
};

static void check_run(const struct run *run)
{
    const struct run_result *result = &run->result;
    struct test_outcome outcome =
        outcome_of_run(result, &run->limits, &(struct comparison){.equal = true});

    assert(result->time_ms >= 0 && result->memory_bytes >= 0);
    assert(result->time_ms < INT64_C(1) << 50); /* a time factor scales it */
    assert(result->exit_code >= 0 && result->exit_code <= UINT8_MAX);
    assert(result->signal >= 0 && result->signal <= UINT8_MAX);
    assert(!run->stdout_path || file_size(run->stdout_path) >= 0);
    assert(outcome.note_length < NOTE_BYTES);
    assert(outcome.reason != REASON_NONE || (result->status == RUN_EXITED && !result->exit_code));
}

static void on_run_ended(struct execution *execution, struct run *run)
{
    struct job *job = CONTAINER_OF(execution, struct job, execution);

    assert(job->endings[run - job->runs]++ == 0);
    check_run(run);
    if (run->interactor)
        check_run(run->interactor);
}

static struct program choose_program(const struct bench *bench)
{
    const struct language *language =
        language_find(strstr(bench->heading, "python") ? "python" : "cpp");
    const struct backend_language *listed = bench->config->languages;

    while (listed->language != language)
        listed++;
    return (struct program){
        .language = language, .on_backend = listed, .source_path = bench->source_path};
}

static void plan_run(struct job *job, size_t index, const struct bench *bench, const char *output)
{
    struct run *run = &job->runs[index];

    *run = (struct run){
        .id = index ? "b" : "a", .limits = {SECOND_MS, 64 * MIB, MIB}, .expected_bytes = 2};
    if (job->execution.interactor) {
        run->interactor = &job->interactor_runs[index];
        *run->interactor =
            (struct run){.id = run->id, .stdout_path = output, .limits = CHECKER_LIMITS};
    } else {
        run->stdin_path = bench->source_path;
        run->stdout_path = output;
    }
    /* Its program would have written it. */
    if (text_equal(bench->config->adapter->name, "command"))
        file_write(output, "", 0, &(struct error){0});
}

static void check_and_clear(struct program *program)
{
    check_text(program->build_log, BUILD_LOG_BYTES);
    check_text(program->compiler, SIZE_MAX);
    free(program->build_log);
    free(program->compiler);
}

static bool execute(const struct bench *bench)
{
    struct judge *backend = bench->backend;
    struct job job = {.execution = {.program = choose_program(bench),
                                    .runs = job.runs,
                                    .run_count = RUNS,
                                    .folder = bench->folder,
                                    .run_ended = on_run_ended},
                      .interactor = choose_program(bench)};
    char *outputs[RUNS];

    if (backend->calls->offers &&
        !backend->calls->offers(backend, job.execution.program.on_backend))
        return false;
    job.interactor.trusted = true;
    if (backend->joins_programs && strstr(bench->heading, "joined"))
        job.execution.interactor = &job.interactor;
    for (size_t i = 0; i < RUNS; i++) {
        outputs[i] = xasprintf("%s/output-%zu", bench->folder, i);
        plan_run(&job, i, bench, outputs[i]);
    }

    bool is_done = backend_await(backend->calls->execute(backend, &job.execution, backend_ended,
                                                         NULL)) == OUTCOME_DONE;
    bool is_refused = job.execution.program.refused || job.interactor.refused;
    for (size_t i = 0; i < RUNS; i++) {
        assert(!is_done || job.endings[i] == !is_refused);
        free(outputs[i]);
    }
    check_and_clear(&job.execution.program);
    check_and_clear(&job.interactor);
    return is_done;
}

bool fuzz_one(struct input input)
{
    return backend_fuzz(input, ADAPTER_EXECUTOR, execute);
}
