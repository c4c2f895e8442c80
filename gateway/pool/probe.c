#include "gateway/pool/probe.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

#define DEADLINE_MS (30 * SECOND_MS)
#define OUTPUT_BYTES (64 * KIB)

/* Each program prints the sum of the bytes of its input. */
static const char input[] = "aj-gateway\n";

struct probe {
    struct call call;
    struct call *running;
    struct loop *loop;
    struct timer *deadline;
    struct error why; /* what the deadline will report */
    char *folder;
    struct string_list paths;
    struct run run;
    struct execution execution;
    outcome_fn *done;
    void *context;
};

static void probe_free(struct call *call)
{
    struct probe *probe = (struct probe *)call;

    call_cancel(&probe->running);
    timer_free(probe->deadline);
    if (probe->folder)
        worker_remove_tree(probe->loop, probe->folder);
    free(probe->folder);
    string_list_clear(&probe->paths);
    free(probe->execution.program.build_log);
    free(probe->execution.program.compiler);
    free(probe);
}

static void finish(void *context, enum outcome outcome, const char *why)
{
    struct probe *probe = context;

    probe->running = NULL;
    probe->done(probe->context, outcome, why);
    probe_free(&probe->call);
}

static void on_deadline(void *context)
{
    struct probe *probe = context;

    call_cancel(&probe->running);
    finish(probe, OUTCOME_FAILED, probe->why.text);
}

static bool check_output(const char *path, struct error *error)
{
    struct buffer output = {0};
    char expected[16];
    int sum = 0;

    for (const char *at = input; *at; at++)
        sum += *at;
    size_t length = (size_t)snprintf(expected, sizeof expected, "%d", sum);

    bool ok = file_read(path, OUTPUT_BYTES, &output, error);
    const char *text = buffer_text(&output);
    if (ok && !(strncmp(text, expected, length) == 0 && text_is_blank(text + length)))
        ok = error_set(error, "a correct program printed \"%.40s\" in place of %s", text, expected);
    buffer_clear(&output);
    return ok;
}

static bool check_execution(const struct probe *probe, struct error *error)
{
    const struct execution *execution = &probe->execution;
    const struct run_result *result = &probe->run.result;

    if (execution->program.refused)
        return error_set(error, "a correct program did not compile: %s",
                         execution->program.build_log ? execution->program.build_log
                                                      : "no message");
    if (result->status == RUN_SIGNALLED)
        return error_set(error, "a correct program died of signal %d", result->signal);
    if (result->status != RUN_EXITED)
        return error_set(error, "a tiny program was said to break a limit");
    if (result->exit_code != 0)
        return error_set(error, "a correct program ended with status %d", result->exit_code);
    return check_output(probe->run.stdout_path, error);
}

static void on_executed(void *context, enum outcome outcome, const char *why)
{
    struct probe *probe = context;

    if (outcome == OUTCOME_DONE && !check_execution(probe, &probe->why))
        finish(probe, OUTCOME_FAILED, probe->why.text);
    else
        finish(probe, outcome, why);
}

static void ignore_run(struct execution *execution, struct run *run)
{
    (void)execution;
    (void)run;
}

static const char *add_path(struct probe *probe, const char *name)
{
    string_list_printf(&probe->paths, "%s/%s", probe->folder, name);
    return probe->paths.items[probe->paths.count - 1];
}

static bool lay_out(struct probe *probe, const char *work_folder,
                    const struct backend_language *on_backend)
{
    const struct language *language = on_backend->language;
    const char *source = on_backend->probe_source;

    probe->folder = file_make_unique_folder(work_folder, "probe", &probe->why);
    if (!probe->folder)
        return false;
    probe->run = (struct run){
        .id = "probe",
        .stdin_path = add_path(probe, "probe.in"),
        .stdout_path = add_path(probe, "probe.out"),
        .limits = {.time_ms = 3 * SECOND_MS,
                   .memory_bytes = 256 * MIB,
                   .output_bytes = OUTPUT_BYTES},
    };
    probe->execution = (struct execution){
        .program = {.language = language,
                    .on_backend = on_backend,
                    .source_path = add_path(probe, language->family->file_name)},
        .runs = &probe->run,
        .run_count = 1,
        .folder = add_path(probe, "call"),
        .run_ended = ignore_run,
    };
    return file_write(probe->execution.program.source_path, source, strlen(source), &probe->why) &&
           file_write(probe->run.stdin_path, input, strlen(input), &probe->why) &&
           file_make_folders(probe->execution.folder, &probe->why);
}

struct call *probe_start(const struct member *member, const struct member_language *language,
                         outcome_fn *done, void *context)
{
    struct probe *probe = xcalloc(1, sizeof *probe);
    struct backend *backend = member->backend;
    int64_t timeout_ms = member->config->timeout_ms;
    int64_t deadline_ms = timeout_ms ? MIN(timeout_ms, DEADLINE_MS) : DEADLINE_MS;

    probe->call.cancel = probe_free;
    probe->loop = member->setup->loop;
    probe->deadline = timer_new(probe->loop, on_deadline, probe);
    probe->done = done;
    probe->context = context;
    error_set(&probe->why, "no answer within %s", clock_format_duration(deadline_ms).text);

    if (!language)
        probe->running = backend->calls->probe(backend, finish, probe);
    else if (lay_out(probe, member->setup->work_folder, language->config))
        probe->running = backend->calls->execute(backend, &probe->execution, on_executed, probe);
    timer_set(probe->deadline, probe->running ? deadline_ms : 0);
    return &probe->call;
}
