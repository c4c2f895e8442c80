/* An execution has one submission on Judge0 at a time, so that a slot is a worker:
 *
 *   fetch the language's commands -> build, or check the syntax -> run -> run -> ...
 *
 * A build that is too large to bring back is kept as an empty file, and each run then compiles. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "adapters/judge0/allowance.h"
#include "adapters/judge0/api.h"
#include "adapters/judge0/languages.h"
#include "adapters/judge0/recipe.h"
#include "adapters/judge0/submission.h"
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

struct attempt {
    struct judge_call base;
    struct judge0 *judge0;
    struct execution *execution;

    struct recipe recipe;
    char *build_path;
    bool compiles;    /* the source is known to compile */
    bool has_retried; /* a compilation that a loaded machine may have spoilt */
    size_t runs_done;
    struct parcel *parcel;
    void (*take_report)(struct attempt *attempt);
    struct error error;
};

static void proceed(struct attempt *attempt);

static void attempt_clear(void *context)
{
    struct attempt *attempt = context;

    parcel_release(attempt->parcel);
    json_object_put(attempt->recipe.commands);
    free(attempt->build_path);
}

static void attempt_end(struct attempt *attempt, enum outcome outcome)
{
    judge_call_end(&attempt->base, outcome, attempt->error.text);
}

static PRINTF_LIKE(3, 4) void give_up(struct attempt *attempt, enum outcome outcome,
                                      const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    error_vset(&attempt->error, format, arguments);
    va_end(arguments);
    attempt_end(attempt, outcome);
}

/* NULL unless there is a build that can be sent. */
static const char *usable_build(const struct attempt *attempt)
{
    int64_t bytes = attempt->recipe.scripts_id ? file_size(attempt->build_path) : 0;

    return bytes > 0 && bytes <= attempt->judge0->offer.unpacked_kib * KIB ? attempt->build_path
                                                                           : NULL;
}

static void judge_refusal(struct attempt *attempt, const char *messages, struct run_result result)
{
    struct program *program = &attempt->execution->program;
    struct build_end end = {.result = result,
                            .messages = messages,
                            .source_name = attempt->recipe.source_file,
                            .shown_path = program->language->family->shown_path};
    char *log = NULL;
    bool ok = build_end_judge(&end, &program->refused, &log, &attempt->error);

    free(program->build_log);
    program->build_log = log;
    attempt_end(attempt, ok ? OUTCOME_DONE : OUTCOME_FAILED);
}

/* Tells the participant how this compiler falls short of the official one. */
static void refuse_build(struct attempt *attempt, const char *messages, struct run_result result,
                         bool hit_limit)
{
    const struct recipe *recipe = &attempt->recipe;
    const struct allowance *most = &attempt->judge0->offer.most;
    struct buffer log = {0};

    if (recipe->older_standard)
        buffer_printf(&log,
                      "This judge has %s, which lacks much of C++20. The source was built with %s, "
                      "its newest standard.\n",
                      attempt->execution->program.compiler, recipe->older_standard);
    if (hit_limit)
        buffer_printf(&log,
                      "On this judge a build has %s, %" PRId64 " KiB of memory and %" PRId64
                      " KiB for a file.\n",
                      clock_format_duration(MIN(most->cpu_ms, most->wall_ms)).text,
                      most->memory_kib, most->file_kib);
    buffer_add_text(&log, messages);
    judge_refusal(attempt, buffer_text(&log), result);
    buffer_clear(&log);
}

/* A compiler that was stopped gets one more try, and so does any whose end Judge0 does not report.
 * What happens twice is the source's doing, unless the probe that follows a refusal fails too. */
static void take_compiler_failure(struct attempt *attempt)
{
    const char *messages = attempt->parcel->report.compile_output;
    bool has_scripts = attempt->recipe.scripts_id;
    bool timed_out = text_equal(messages, COMPILER_TIMED_OUT);
    int exit_code =
        has_scripts && !timed_out ? recipe_take_exit_code(&messages) : EXIT_CODE_OF_REFUSAL;
    bool killed = exit_code == EXIT_CODE_OF_KILL || strstr(messages, KILLED);
    bool too_large = strstr(messages, FILE_TOO_LARGE);
    enum run_status status = timed_out ? RUN_WALL_LIMIT : killed ? RUN_MEMORY_LIMIT : RUN_EXITED;

    if (too_large && attempt->recipe.is_static) {
        attempt->recipe.is_static = false;
        proceed(attempt);
    } else if (!attempt->has_retried && (status != RUN_EXITED || !has_scripts)) {
        attempt->has_retried = true;
        proceed(attempt);
    } else if (attempt->compiles || exit_code == 0 || (!*messages && !killed)) {
        give_up(attempt, OUTCOME_FAILED, "Judge0 could not prepare the program: %s",
                *messages ? messages : "no reason was given");
    } else {
        refuse_build(attempt, timed_out ? "" : messages,
                     (struct run_result){.status = status, .exit_code = exit_code},
                     too_large || status != RUN_EXITED);
    }
}

static void on_submitted(void *context, enum outcome outcome, const char *why)
{
    struct attempt *attempt = context;
    const struct parcel *parcel = attempt->parcel;

    attempt->base.step = NULL;
    if (outcome != OUTCOME_DONE)
        give_up(attempt, outcome, "%s", why);
    else if (parcel->report.status == JUDGE0_NOT_COMPILED)
        take_compiler_failure(attempt);
    else if (parcel->order.run_script &&
             strncmp(parcel->report.stderr_start, RECIPE_STARTED, strlen(RECIPE_STARTED)) != 0)
        give_up(attempt, OUTCOME_FAILED, "Judge0 did not unpack or start a submission: %s",
                parcel->report.stderr_start);
    else
        attempt->take_report(attempt);
}

static void submit(struct attempt *attempt, void (*take_report)(struct attempt *attempt))
{
    attempt->take_report = take_report;
    attempt->base.step = judge0_submit(attempt->judge0, attempt->parcel, on_submitted, attempt);
}

static void take_run(struct attempt *attempt)
{
    struct execution *execution = attempt->execution;
    struct run *run = &execution->runs[attempt->runs_done++];

    attempt->compiles = true;
    if (!allowance_judge_run(attempt->parcel, &execution->program, run, &attempt->error)) {
        attempt_end(attempt, OUTCOME_UNFIT);
    } else if (rename(attempt->parcel->stdout_path, run->stdout_path) != 0) {
        error_errno(&attempt->error, "cannot create %s", run->stdout_path);
        attempt_end(attempt, OUTCOME_FAILED);
    } else {
        execution->run_ended(execution, run);
        proceed(attempt);
    }
}

static void start_run(struct attempt *attempt)
{
    const struct execution *execution = attempt->execution;
    const struct run *run = &execution->runs[attempt->runs_done];
    struct order *order = &attempt->parcel->order;

    recipe_order_run(&attempt->recipe, usable_build(attempt), run, order);
    order->allowance = allowance_for(&attempt->judge0->offer, &execution->program, &run->limits);
    submit(attempt, take_run);
}

static void take_build(struct attempt *attempt)
{
    const struct parcel *parcel = attempt->parcel;
    const struct report *report = &parcel->report;
    bool is_cut = report->stdout_bytes >= parcel->order.allowance.file_kib * KIB;

    attempt->compiles = true;
    text_replace(&attempt->execution->program.build_log, report->compile_output);
    if (!is_cut && report->status != JUDGE0_EXITED_WITH_ZERO) {
        give_up(attempt, OUTCOME_FAILED, "Judge0 could not pack the build: %s %s", report->message,
                report->stderr_start + strlen(RECIPE_STARTED));
    } else if ((is_cut && truncate(parcel->stdout_path, 0) != 0) ||
               rename(parcel->stdout_path, attempt->build_path) != 0) {
        error_errno(&attempt->error, "cannot create %s", attempt->build_path);
        attempt_end(attempt, OUTCOME_FAILED);
    } else {
        proceed(attempt);
    }
}

static void start_build(struct attempt *attempt)
{
    recipe_order_build(&attempt->recipe, &attempt->parcel->order);
    attempt->parcel->order.allowance = attempt->judge0->offer.most;
    submit(attempt, take_build);
}

static void take_syntax_check(struct attempt *attempt)
{
    const struct parcel *parcel = attempt->parcel;
    struct buffer complaint = {0};

    if (parcel->report.status != JUDGE0_EXITED_WITH_ZERO) {
        give_up(attempt, OUTCOME_FAILED, "Judge0 could not check the syntax: %s %s",
                parcel->report.message, parcel->report.stderr_start);
    } else if (!file_read(parcel->stdout_path, BUILD_LOG_BYTES, &complaint, &attempt->error)) {
        attempt_end(attempt, OUTCOME_FAILED);
    } else if (complaint.length > 0) {
        char *messages = text_clean(complaint.data, complaint.length, BUILD_LOG_BYTES);

        judge_refusal(attempt, messages,
                      (struct run_result){.status = RUN_EXITED, .exit_code = EXIT_CODE_OF_REFUSAL});
        free(messages);
    } else {
        attempt->compiles = true;
        proceed(attempt);
    }
    buffer_clear(&complaint);
}

/* Judge0 would call a syntax error in Python a runtime error. */
static void start_syntax_check(struct attempt *attempt)
{
    struct order *order = &attempt->parcel->order;

    *order = (struct order){.language_id = attempt->recipe.language_id,
                            .allowance = attempt->judge0->offer.most,
                            .source_path = xasprintf("%s/check.py", attempt->parcel->folder),
                            .stdin_path = xstrdup(attempt->execution->program.source_path)};
    if (file_write(order->source_path, judge0_syntax_check, strlen(judge0_syntax_check),
                   &attempt->error))
        submit(attempt, take_syntax_check);
    else
        attempt_end(attempt, OUTCOME_FAILED);
}

static bool is_python_3(const struct language *language)
{
    return !language->unofficial && text_equal(language->family->name, "python");
}

static bool renew_parcel(struct attempt *attempt)
{
    if (attempt->parcel)
        worker_remove_tree(attempt->judge0->setup->loop, attempt->parcel->folder);
    parcel_release(attempt->parcel);
    attempt->parcel = parcel_new(attempt->execution->folder, &attempt->error);
    return attempt->parcel;
}

static void proceed(struct attempt *attempt)
{
    const struct execution *execution = attempt->execution;
    bool must_build = !attempt->compiles && attempt->recipe.scripts_id;

    if (!must_build && attempt->runs_done == execution->run_count)
        attempt_end(attempt, OUTCOME_DONE);
    else if (!renew_parcel(attempt))
        attempt_end(attempt, OUTCOME_FAILED);
    else if (must_build)
        start_build(attempt);
    else if (!attempt->compiles && is_python_3(execution->program.language))
        start_syntax_check(attempt);
    else
        start_run(attempt);
}

static void on_commands(void *context, const struct http_answer *answer)
{
    struct attempt *attempt = context;
    json_object *commands;
    enum outcome outcome = judge0_read(attempt->judge0, answer, &commands, &attempt->error);

    attempt->base.step = NULL;
    if (outcome != OUTCOME_DONE) {
        attempt_end(attempt, outcome);
    } else if (!recipe_take_commands(&attempt->recipe, commands, &attempt->error)) {
        attempt_end(attempt, OUTCOME_FAILED);
    } else {
        char *name = json_member_text(commands, "name", MAX_NAME_BYTES);

        text_replace(&attempt->execution->program.compiler, name);
        free(name);
        proceed(attempt);
    }
}

static bool check_fit(struct attempt *attempt)
{
    const struct execution *execution = attempt->execution;

    if (!attempt->recipe.language_id)
        return error_set(&attempt->error, "this Judge0 cannot run %s",
                         execution->program.on_backend->id);
    if (execution->program.trusted && !attempt->recipe.scripts_id)
        return error_set(&attempt->error, "a checker needs Judge0's language \"Multi-file "
                                          "program\" and ENABLE_ADDITIONAL_FILES");
    for (size_t i = 0; i < execution->run_count; i++)
        if (!allowance_check_run(&attempt->judge0->offer, &execution->runs[i], &attempt->error))
            return false;
    return true;
}

static void on_start(void *context)
{
    struct attempt *attempt = context;

    if (!check_fit(attempt)) {
        attempt_end(attempt, OUTCOME_UNFIT);
        return;
    }
    char *path = xasprintf("/languages/%" PRId64, attempt->recipe.language_id);
    attempt->compiles = file_size(attempt->build_path) >= 0;
    attempt->base.step = endpoint_send(&attempt->judge0->endpoint, path, (struct http_request){0},
                                       on_commands, attempt);
    free(path);
}

struct call *judge0_execute(struct judge *judge, struct execution *execution, outcome_fn *done,
                            void *context)
{
    struct judge0 *judge0 = (struct judge0 *)judge;
    const struct program *program = &execution->program;
    struct attempt *attempt =
        judge_call_new(sizeof *attempt, judge, judge0->setup->loop, done, context);

    attempt->base.clear = attempt_clear;
    attempt->judge0 = judge0;
    attempt->execution = execution;
    attempt->recipe = (struct recipe){
        .program = program,
        .language_id = judge0_choose_language(judge0->offer.languages, program->on_backend),
        .scripts_id = judge0->offer.scripts_id,
        .is_static = program->language->flags[0] != NULL};
    attempt->build_path = program->build_path ? xstrdup(program->build_path)
                                              : xasprintf("%s/build", execution->folder);
    judge_call_begin(&attempt->base, on_start);
    return &attempt->base.call;
}
