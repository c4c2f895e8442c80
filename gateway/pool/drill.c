#include "gateway/pool/drill.h"

#include <string.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

struct drilling {
    struct call call;
    struct call *running;
    struct loop *loop;
    struct drill drill;
    struct timer *deadline;
    struct error why; /* what the deadline will report */
    char *folder;
    struct string_list paths;
    struct execution execution;
    outcome_fn *done;
    void *context;
};

static void drilling_free(struct call *call)
{
    struct drilling *drilling = (struct drilling *)call;

    call_cancel(&drilling->running);
    timer_free(drilling->deadline);
    if (drilling->folder)
        worker_remove_tree(drilling->loop, drilling->folder);
    free(drilling->folder);
    string_list_clear(&drilling->paths);
    free(drilling->execution.runs);
    free(drilling->execution.program.build_log);
    free(drilling->execution.program.compiler);
    free(drilling);
}

static void finish(void *context, enum outcome outcome, const char *why)
{
    struct drilling *drilling = context;

    drilling->running = NULL;
    drilling->done(drilling->context, outcome, why);
    drilling_free(&drilling->call);
}

static void on_deadline(void *context)
{
    struct drilling *drilling = context;

    call_cancel(&drilling->running);
    finish(drilling, OUTCOME_FAILED, drilling->why.text);
}

static bool check(struct drilling *drilling, struct error *error)
{
    const struct program *program = &drilling->execution.program;

    if (program->refused)
        return error_set(error, "a correct program did not compile: %s",
                         program->build_log ? program->build_log : "no message");
    return drilling->drill.check(drilling->drill.context, drilling->execution.runs, error);
}

static void on_executed(void *context, enum outcome outcome, const char *why)
{
    struct drilling *drilling = context;

    if (outcome == OUTCOME_DONE && !check(drilling, &drilling->why))
        finish(drilling, OUTCOME_FAILED, drilling->why.text);
    else
        finish(drilling, outcome, why);
}

static void leave_run_for_later(struct execution *execution, struct run *run)
{
    (void)execution;
    (void)run;
}

static const char *path_of(struct drilling *drilling, const char *name, const char *ending)
{
    string_list_printf(&drilling->paths, "%s/%s%s", drilling->folder, name, ending);
    return drilling->paths.items[drilling->paths.count - 1];
}

static bool lay_out_run(struct drilling *drilling, const struct drill_run *wanted, struct run *run)
{
    *run = (struct run){.id = wanted->id,
                        .stdin_path = path_of(drilling, wanted->id, ".in"),
                        .stdout_path = path_of(drilling, wanted->id, ".out"),
                        .limits = wanted->limits};
    return file_write(run->stdin_path, wanted->input, strlen(wanted->input), &drilling->why);
}

static bool lay_out(struct drilling *drilling, const char *work_folder)
{
    const struct drill *drill = &drilling->drill;
    const struct language *language = drill->language->language;
    struct execution *execution = &drilling->execution;

    drilling->folder = file_make_work_folder(work_folder, "probe", &drilling->why);
    if (!drilling->folder)
        return false;
    *execution = (struct execution){
        .program = {.language = language,
                    .on_backend = drill->language,
                    .source_path = path_of(drilling, language->family->file_name, "")},
        .runs = xcalloc(drill->run_count, sizeof(struct run)),
        .run_count = drill->run_count,
        .folder = path_of(drilling, "call", ""),
        .run_ended = leave_run_for_later,
    };
    for (size_t i = 0; i < drill->run_count; i++)
        if (!lay_out_run(drilling, &drill->runs[i], &execution->runs[i]))
            return false;
    return file_make_folders(execution->folder, &drilling->why) &&
           file_write(execution->program.source_path, drill->source, strlen(drill->source),
                      &drilling->why);
}

static struct drilling *drilling_new(const struct member *member, int64_t deadline_ms,
                                     outcome_fn *done, void *context)
{
    struct drilling *drilling = xcalloc(1, sizeof *drilling);

    *drilling = (struct drilling){.call = {drilling_free},
                                  .loop = member->setup->loop,
                                  .deadline = timer_new(member->setup->loop, on_deadline, drilling),
                                  .done = done,
                                  .context = context};
    error_set(&drilling->why, "no answer within %s", clock_format_duration(deadline_ms).text);
    timer_set(drilling->deadline, deadline_ms);
    return drilling;
}

struct call *drill_start(const struct member *member, struct drill drill, outcome_fn *done,
                         void *context)
{
    struct drilling *drilling = drilling_new(member, drill.deadline_ms, done, context);
    struct judge *backend = member->backend;

    drilling->drill = drill;
    if (lay_out(drilling, member->setup->work_folder))
        drilling->running =
            backend->calls->execute(backend, &drilling->execution, on_executed, drilling);
    else
        timer_set(drilling->deadline, 0);
    return &drilling->call;
}

struct call *drill_knock(const struct member *member, int64_t deadline_ms, outcome_fn *done,
                         void *context)
{
    struct drilling *drilling = drilling_new(member, deadline_ms, done, context);

    drilling->running = member->backend->calls->probe(member->backend, finish, drilling);
    return &drilling->call;
}

bool drill_printed(const struct run *run, const char *word, struct error *error)
{
    struct buffer output = {0};
    bool ok = file_read(run->stdout_path, (size_t)run->limits.output_bytes, &output, error);
    const char *text = buffer_text(&output);

    if (ok && !(strncmp(text, word, strlen(word)) == 0 && text_is_blank(text + strlen(word))))
        ok = error_set(error, "a correct program printed \"%.40s\" in place of %s", text, word);
    buffer_clear(&output);
    return ok;
}
