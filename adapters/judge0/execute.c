/* An execution has one submission on Judge0 at a time, so that a slot is a worker. It fetches the
 * language's commands, builds the program or checks its syntax, and then does each run. A build
 * that is too large to bring back is kept as an empty file, and each run then compiles.
 *
 * When something goes wrong:
 * - A compiler that was stopped gets one more try before the source is refused.
 * - A submission whose scripts did not start, or that Judge0 loses, fails the call.
 * - A maximum of Judge0's that stops a run which might have been right makes the judge unfit. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "adapters/judge0/api.h"
#include "adapters/judge0/languages.h"
#include "adapters/judge0/limits.h"
#include "adapters/judge0/send.h"
#include "adapters/judge0/toolchain.h"
#include "adapters/shared/build_end.h"
#include "adapters/shared/judge_call.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

#define MAX_NAME_BYTES 200

/* What Judge0 puts in place of all the messages of a compiler that it has stopped. */
#define COMPILER_TIMED_OUT "Compilation time limit exceeded."

/* A source can have these quoted, so they only earn it another try and a sentence in its log. */
#define FILE_TOO_LARGE "File size limit exceeded"
#define KILLED "Killed"

#define EXIT_CODE_OF_KILL 137

/* Where the true one is not to be had. */
#define EXIT_CODE_OF_REFUSAL 1

extern const char judge0_syntax_check[];

struct judge0_execution {
    struct judge_call base;
    struct judge0 *judge0;
    struct execution *execution;

    struct judge0_toolchain toolchain;
    char *build_path;
    bool compiles;    /* the source is known to compile */
    bool has_retried; /* a compilation that a loaded machine may have spoilt */
    size_t runs_done;
    struct judge0_submission *submission;
    void (*take_report)(struct judge0_execution *call);
    struct error error;
};

static void proceed(struct judge0_execution *call);

static void call_clear(void *context)
{
    struct judge0_execution *call = context;

    judge0_submission_release(call->submission);
    json_object_put(call->toolchain.commands);
    free(call->build_path);
}

static void call_end(struct judge0_execution *call, enum outcome outcome)
{
    judge_call_end(&call->base, outcome, call->error.text);
}

static PRINTF_LIKE(3, 4) void call_fail(struct judge0_execution *call, enum outcome outcome,
                                        const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    error_vset(&call->error, format, arguments);
    va_end(arguments);
    call_end(call, outcome);
}

/* NULL unless there is a build that can be sent. */
static const char *usable_build(const struct judge0_execution *call)
{
    int64_t bytes = call->toolchain.scripts_id ? file_size(call->build_path) : 0;

    return bytes > 0 && bytes <= call->judge0->capabilities.unpacked_kib * KIB ? call->build_path
                                                                               : NULL;
}

static void judge_refusal(struct judge0_execution *call, const char *messages,
                          struct run_result result)
{
    struct program *program = &call->execution->program;
    struct build_end end = {.result = result,
                            .messages = messages,
                            .source_name = call->toolchain.source_file,
                            .shown_path = program->language->family->shown_path};
    char *log = NULL;
    bool ok = build_end_judge(&end, &program->refused, &log, &call->error);

    free(program->build_log);
    program->build_log = log;
    call_end(call, ok ? OUTCOME_DONE : OUTCOME_FAILED);
}

/* Tells the participant how this compiler falls short of the official one. */
static void refuse_build(struct judge0_execution *call, const char *messages,
                         struct run_result result, bool hit_limit)
{
    const struct judge0_toolchain *toolchain = &call->toolchain;
    const struct judge0_limits *most = &call->judge0->capabilities.most;
    struct buffer log = {0};

    if (toolchain->older_standard)
        buffer_printf(&log,
                      "This judge has %s, which lacks much of C++20. The source was built with %s, "
                      "its newest standard.\n",
                      call->execution->program.compiler, toolchain->older_standard);
    if (hit_limit)
        buffer_printf(&log,
                      "On this judge a build has %s, %" PRId64 " KiB of memory and %" PRId64
                      " KiB for a file.\n",
                      clock_format_duration(MIN(most->cpu_ms, most->wall_ms)).text,
                      most->memory_kib, most->file_kib);
    buffer_add_text(&log, messages);
    judge_refusal(call, buffer_text(&log), result);
    buffer_clear(&log);
}

/* A compiler that was stopped gets one more try, and so does any whose end Judge0 does not report.
 * What happens twice is the source's doing, unless the probe that follows a refusal fails too. */
static void take_compiler_failure(struct judge0_execution *call)
{
    const char *messages = call->submission->report.compile_output;
    bool has_scripts = call->toolchain.scripts_id;
    bool timed_out = text_equal(messages, COMPILER_TIMED_OUT);
    int exit_code =
        has_scripts && !timed_out ? judge0_take_exit_code(&messages) : EXIT_CODE_OF_REFUSAL;
    bool killed = exit_code == EXIT_CODE_OF_KILL || strstr(messages, KILLED);
    bool too_large = strstr(messages, FILE_TOO_LARGE);
    enum run_status status = timed_out ? RUN_WALL_LIMIT : killed ? RUN_MEMORY_LIMIT : RUN_EXITED;

    if (too_large && call->toolchain.is_static) {
        call->toolchain.is_static = false;
        proceed(call);
    } else if (!call->has_retried && (status != RUN_EXITED || !has_scripts)) {
        call->has_retried = true;
        proceed(call);
    } else if (call->compiles || exit_code == 0 || (!*messages && !killed)) {
        call_fail(call, OUTCOME_FAILED, "Judge0 could not prepare the program: %s",
                  *messages ? messages : "no reason was given");
    } else {
        refuse_build(call, timed_out ? "" : messages,
                     (struct run_result){.status = status, .exit_code = exit_code},
                     too_large || status != RUN_EXITED);
    }
}

static void on_submitted(void *context, enum outcome outcome, const char *why)
{
    struct judge0_execution *call = context;
    const struct judge0_submission *submission = call->submission;

    call->base.step = NULL;
    if (outcome != OUTCOME_DONE)
        call_fail(call, outcome, "%s", why);
    else if (submission->report.status == JUDGE0_NOT_COMPILED)
        take_compiler_failure(call);
    else if (submission->request.run_script &&
             strncmp(submission->report.stderr_start, JUDGE0_SCRIPT_STARTED,
                     strlen(JUDGE0_SCRIPT_STARTED)) != 0)
        call_fail(call, OUTCOME_FAILED, "Judge0 did not unpack or start a submission: %s",
                  submission->report.stderr_start);
    else
        call->take_report(call);
}

static void submit(struct judge0_execution *call,
                   void (*take_report)(struct judge0_execution *call))
{
    call->take_report = take_report;
    call->base.step = judge0_submit(call->judge0, call->submission, on_submitted, call);
}

static void take_run(struct judge0_execution *call)
{
    struct execution *execution = call->execution;
    struct run *run = &execution->runs[call->runs_done++];

    call->compiles = true;
    if (!judge0_judge_run(call->submission, &execution->program, run, &call->error)) {
        call_end(call, OUTCOME_UNFIT);
    } else if (!file_rename(call->submission->stdout_path, run->stdout_path)) {
        error_errno(&call->error, "cannot create %s", run->stdout_path);
        call_end(call, OUTCOME_FAILED);
    } else {
        execution->run_ended(execution, run);
        proceed(call);
    }
}

static void start_run(struct judge0_execution *call)
{
    const struct execution *execution = call->execution;
    const struct run *run = &execution->runs[call->runs_done];
    struct judge0_request *request = &call->submission->request;

    judge0_request_run(&call->toolchain, usable_build(call), run, request);
    request->limits =
        judge0_limits_for(&call->judge0->capabilities, &execution->program, &run->limits);
    submit(call, take_run);
}

static void take_build(struct judge0_execution *call)
{
    const struct judge0_submission *submission = call->submission;
    const struct judge0_report *report = &submission->report;
    bool is_cut = report->stdout_bytes >= submission->request.limits.file_kib * KIB;

    call->compiles = true;
    text_replace(&call->execution->program.build_log, report->compile_output);
    if (!is_cut && report->status != JUDGE0_EXITED_WITH_ZERO) {
        call_fail(call, OUTCOME_FAILED, "Judge0 could not pack the build: %s %s", report->message,
                  report->stderr_start + strlen(JUDGE0_SCRIPT_STARTED));
    } else if ((is_cut && !file_write(submission->stdout_path, "", 0, &call->error)) ||
               !file_rename(submission->stdout_path, call->build_path)) {
        error_errno(&call->error, "cannot create %s", call->build_path);
        call_end(call, OUTCOME_FAILED);
    } else {
        proceed(call);
    }
}

static void start_build(struct judge0_execution *call)
{
    judge0_request_build(&call->toolchain, &call->submission->request);
    call->submission->request.limits = call->judge0->capabilities.most;
    submit(call, take_build);
}

static void take_syntax_check(struct judge0_execution *call)
{
    const struct judge0_submission *submission = call->submission;
    struct buffer complaint = {0};

    if (submission->report.status != JUDGE0_EXITED_WITH_ZERO) {
        call_fail(call, OUTCOME_FAILED, "Judge0 could not check the syntax: %s %s",
                  submission->report.message, submission->report.stderr_start);
    } else if (!file_read(submission->stdout_path, BUILD_LOG_BYTES, &complaint, &call->error)) {
        call_end(call, OUTCOME_FAILED);
    } else if (complaint.length > 0) {
        char *messages = text_clean(complaint.data, complaint.length, BUILD_LOG_BYTES);

        judge_refusal(call, messages,
                      (struct run_result){.status = RUN_EXITED, .exit_code = EXIT_CODE_OF_REFUSAL});
        free(messages);
    } else {
        call->compiles = true;
        proceed(call);
    }
    buffer_clear(&complaint);
}

/* Judge0 would call a syntax error in Python a runtime error. */
static void start_syntax_check(struct judge0_execution *call)
{
    struct judge0_request *request = &call->submission->request;

    *request =
        (struct judge0_request){.language_id = call->toolchain.language_id,
                                .limits = call->judge0->capabilities.most,
                                .source_path = xasprintf("%s/check.py", call->submission->folder),
                                .stdin_path = xstrdup(call->execution->program.source_path)};
    if (file_write(request->source_path, judge0_syntax_check, strlen(judge0_syntax_check),
                   &call->error))
        submit(call, take_syntax_check);
    else
        call_end(call, OUTCOME_FAILED);
}

static bool is_python_3(const struct language *language)
{
    return !language->unofficial && text_equal(language->family->name, "python");
}

static bool renew_submission(struct judge0_execution *call)
{
    if (call->submission)
        worker_remove_tree(call->judge0->setup->loop, call->submission->folder);
    judge0_submission_release(call->submission);
    call->submission = judge0_submission_new(call->execution->folder, &call->error);
    return call->submission;
}

static void proceed(struct judge0_execution *call)
{
    const struct execution *execution = call->execution;
    bool must_build = !call->compiles && call->toolchain.scripts_id;

    if (!must_build && call->runs_done == execution->run_count)
        call_end(call, OUTCOME_DONE);
    else if (!renew_submission(call))
        call_end(call, OUTCOME_FAILED);
    else if (must_build)
        start_build(call);
    else if (!call->compiles && is_python_3(execution->program.language))
        start_syntax_check(call);
    else
        start_run(call);
}

static void on_commands_fetched(void *context, const struct http_answer *answer)
{
    struct judge0_execution *call = context;
    json_object *commands;
    enum outcome outcome = judge0_read(call->judge0, answer, &commands, &call->error);

    call->base.step = NULL;
    if (outcome != OUTCOME_DONE) {
        call_end(call, outcome);
    } else if (!judge0_take_commands(&call->toolchain, commands, &call->error)) {
        call_end(call, OUTCOME_FAILED);
    } else {
        char *name = json_member_text(commands, "name", MAX_NAME_BYTES);

        text_replace(&call->execution->program.compiler, name);
        free(name);
        proceed(call);
    }
}

static bool check_fit(struct judge0_execution *call)
{
    const struct execution *execution = call->execution;

    if (!call->toolchain.language_id)
        return error_set(&call->error, "this Judge0 cannot run %s",
                         execution->program.on_backend->id);
    if (execution->program.trusted && !call->toolchain.scripts_id)
        return error_set(&call->error, "a checker needs Judge0's language \"Multi-file "
                                       "program\" and ENABLE_ADDITIONAL_FILES");
    for (size_t i = 0; i < execution->run_count; i++)
        if (!judge0_check_run(&call->judge0->capabilities, &execution->runs[i], &call->error))
            return false;
    return true;
}

static void on_start(void *context)
{
    struct judge0_execution *call = context;

    if (!check_fit(call)) {
        call_end(call, OUTCOME_UNFIT);
        return;
    }
    char *path = xasprintf("/languages/%" PRId64, call->toolchain.language_id);
    call->compiles = file_size(call->build_path) >= 0;
    call->base.step = endpoint_send(&call->judge0->endpoint, path, (struct http_request){0},
                                    on_commands_fetched, call);
    free(path);
}

struct call *judge0_execute(struct judge *judge, struct execution *execution, outcome_fn *done,
                            void *context)
{
    struct judge0 *judge0 = (struct judge0 *)judge;
    const struct program *program = &execution->program;
    struct judge0_execution *call =
        judge_call_new(sizeof *call, judge, judge0->setup->loop, done, context);

    call->base.clear = call_clear;
    call->judge0 = judge0;
    call->execution = execution;
    call->toolchain = (struct judge0_toolchain){
        .program = program,
        .language_id = judge0_choose_language(judge0->capabilities.languages, program->on_backend),
        .scripts_id = judge0->capabilities.scripts_id,
        .is_static = program->language->flags[0] != NULL};
    call->build_path = program->build_path ? xstrdup(program->build_path)
                                           : xasprintf("%s/build", execution->folder);
    judge_call_begin(&call->base, on_start);
    return &call->base.call;
}
