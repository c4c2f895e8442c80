/* A program's source and inputs are written to a new folder, the adapter executes it, and its
 * outputs are checked. A refused build, a wrong output or a missed deadline makes the probe fail.
 * So does a folder that cannot be written, which is noted as this machine's shortage. */
#include "gateway/pool/probe.h"

#include <stdlib.h>
#include <string.h>

#include "gateway/pool/deadline.h"
#include "protocol/base/file.h"
#include "protocol/base/shortage.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

#define DEADLINE_MS (30 * SECOND_MS) /* and for a program, the time of a build on top */

struct probe {
    struct call call;
    struct call *running;
    struct loop *loop;
    struct probe_program program;
    struct deadline *deadline;
    struct error why; /* what the deadline will report */
    char *folder;
    struct string_list paths;
    struct execution execution;
    outcome_fn *done;
    void *context;
};

static void probe_free(struct call *call)
{
    struct probe *probe = (struct probe *)call;

    call_cancel(&probe->running);
    deadline_free(probe->deadline);
    if (probe->folder)
        worker_remove_tree(probe->loop, probe->folder);
    free(probe->folder);
    string_list_clear(&probe->paths);
    free(probe->execution.runs);
    free(probe->execution.program.build_log);
    free(probe->execution.program.compiler);
    free(probe);
}

static void on_probe_ended(void *context, enum outcome outcome, const char *why)
{
    struct probe *probe = context;

    probe->running = NULL;
    probe->done(probe->context, outcome, why);
    probe_free(&probe->call);
}

static void on_probe_overdue(void *context)
{
    struct probe *probe = context;

    call_cancel(&probe->running);
    on_probe_ended(probe, OUTCOME_FAILED, probe->why.text);
}

static bool check(struct probe *probe, struct error *error)
{
    const struct program *built = &probe->execution.program;

    if (built->refused)
        return error_set(error, "a correct program did not compile: %s",
                         built->build_log ? built->build_log : "no message");
    return probe->program.check(probe->program.context, probe->execution.runs, error);
}

static void on_program_executed(void *context, enum outcome outcome, const char *why)
{
    struct probe *probe = context;

    if (outcome == OUTCOME_DONE && !check(probe, &probe->why))
        on_probe_ended(probe, OUTCOME_FAILED, probe->why.text);
    else
        on_probe_ended(probe, outcome, why);
}

static void leave_run_for_later(struct execution *execution, struct run *run)
{
    (void)execution;
    (void)run;
}

static const char *path_of(struct probe *probe, const char *name, const char *ending)
{
    string_list_printf(&probe->paths, "%s/%s%s", probe->folder, name, ending);
    return probe->paths.items[probe->paths.count - 1];
}

static bool lay_out_run(struct probe *probe, const struct probe_run *wanted, struct run *run)
{
    *run = (struct run){.id = wanted->id,
                        .stdin_path = path_of(probe, wanted->id, ".in"),
                        .stdout_path = path_of(probe, wanted->id, ".out"),
                        .limits = wanted->limits};
    return file_write(run->stdin_path, wanted->input, strlen(wanted->input), &probe->why);
}

static bool lay_out(struct probe *probe, const char *work_folder)
{
    const struct probe_program *program = &probe->program;
    const struct language *language = program->language->language;
    struct execution *execution = &probe->execution;

    probe->folder = file_make_work_folder(work_folder, "probe", &probe->why);
    if (!probe->folder)
        return false;
    *execution = (struct execution){
        .program = {.language = language,
                    .on_backend = program->language,
                    .source_path = path_of(probe, language->family->file_name, "")},
        .runs = xcalloc(program->run_count, sizeof(struct run)),
        .run_count = program->run_count,
        .folder = path_of(probe, "call", ""),
        .run_ended = leave_run_for_later,
    };
    for (size_t i = 0; i < program->run_count; i++)
        if (!lay_out_run(probe, &program->runs[i], &execution->runs[i]))
            return false;
    return file_make_folders(execution->folder, &probe->why) &&
           file_write(execution->program.source_path, program->source, strlen(program->source),
                      &probe->why);
}

static struct probe *probe_new(const struct backend_context *backend, int64_t deadline_ms,
                               outcome_fn *done, void *context)
{
    struct probe *probe = xcalloc(1, sizeof *probe);

    *probe = (struct probe){.call = {probe_free},
                            .loop = backend->loop,
                            .deadline = deadline_new(backend->loop, on_probe_overdue, probe),
                            .done = done,
                            .context = context};
    error_set(&probe->why, "no answer within %s", clock_format_duration(deadline_ms).text);
    deadline_set(probe->deadline, deadline_ms);
    return probe;
}

struct call *probe_run_program(const struct backend_context *backend, struct probe_program program,
                               outcome_fn *done, void *context)
{
    struct probe *probe = probe_new(backend, program.deadline_ms, done, context);
    struct judge *judge = backend->judge;

    probe->program = program;
    if (lay_out(probe, backend->work_folder)) {
        probe->running =
            judge->calls->execute(judge, &probe->execution, on_program_executed, probe);
    } else {
        shortage_note_now();
        deadline_set(probe->deadline, 0);
    }
    return &probe->call;
}

bool probe_printed(const struct run *run, const char *word, struct error *error)
{
    struct buffer output = {0};
    bool ok = file_read(run->stdout_path, (size_t)run->limits.output_bytes, &output, error);
    const char *text = buffer_text(&output);

    if (ok && !(strncmp(text, word, strlen(word)) == 0 && text_is_blank(text + strlen(word))))
        ok = error_set(error, "a correct program printed \"%.40s\" in place of %s", text, word);
    buffer_clear(&output);
    return ok;
}

/* The sum comes last, so an output that is cut short lacks it. A program that knows nothing of
 * speed checks prints no white space before it. */
static bool printed_sum(const struct run *run, const char *input, struct error *error)
{
    struct buffer output = {0};
    int sum = 0;

    for (const char *at = input; *at; at++)
        sum += *at;
    if (!file_read(run->stdout_path, (size_t)run->limits.output_bytes, &output, error))
        return false;
    size_t padding = strspn(buffer_text(&output), " \t\n");
    const char *text = buffer_text(&output) + padding;
    char *end;
    bool ok = strtol(text, &end, 10) == sum && text_is_blank(end);

    if (padding && padding != PROBE_PADDING_BYTES)
        ok = error_set(error, "%zu bytes came back of a correct program's output of %zu KiB",
                       output.length, (size_t)(PROBE_PADDING_BYTES / KIB));
    else if (!ok)
        error_set(error, "a correct program printed \"%.40s\" in place of %d", text, sum);
    buffer_clear(&output);
    return ok;
}

bool probe_ran_right(const struct run *run, const char *input, struct error *error)
{
    if (run->result.status == RUN_SIGNALLED)
        return error_set(error, "a correct program died of signal %d", run->result.signal);
    if (run->result.status != RUN_EXITED)
        return error_set(error, "a tiny program was said to break a limit");
    if (run->result.exit_code != 0)
        return error_set(error, "a correct program ended with status %d", run->result.exit_code);
    return printed_sum(run, input, error);
}

static const struct probe_run sum_run = {
    .id = "probe", .input = "aj-gateway\n", .limits = PROBE_LIMITS};

static bool check_sum(void *context, const struct run *run, struct error *error)
{
    (void)context;
    return probe_ran_right(run, sum_run.input, error);
}

static int64_t within_timeout(const struct backend_context *backend, int64_t ms)
{
    return backend->config->timeout_ms ? MIN(backend->config->timeout_ms, ms) : ms;
}

int64_t probe_deadline_ms(const struct backend_context *backend)
{
    return within_timeout(backend, BUILD_TIME_MS + DEADLINE_MS);
}

struct call *probe_start(const struct backend_context *backend,
                         const struct backend_language *language, outcome_fn *done, void *context)
{
    int64_t deadline_ms =
        language ? probe_deadline_ms(backend) : within_timeout(backend, DEADLINE_MS);

    if (language)
        return probe_run_program(backend,
                                 (struct probe_program){.language = language,
                                                        .source = language->probe_source,
                                                        .runs = &sum_run,
                                                        .run_count = 1,
                                                        .deadline_ms = deadline_ms,
                                                        .check = check_sum},
                                 done, context);

    struct probe *probe = probe_new(backend, deadline_ms, done, context);
    probe->running = backend->judge->calls->probe(backend->judge, on_probe_ended, probe);
    return &probe->call;
}
