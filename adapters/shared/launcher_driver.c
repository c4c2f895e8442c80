/* A probe pings the judge and then surveys its compilers. The first survey also has the judge build
 * the launcher and print it, so that it is built where it will run, and only once.
 *
 * An execution is one request after another: write it, post it, read the answer, and hand over the
 * runs that have ended. The first builds the program, and brings it back if it will be needed. The
 * launcher stops when time or room is short, and the next request goes on from there.
 *
 * When something goes wrong:
 * - Pieces that the judge's cache lacks or has damaged are sent, and so is the request again.
 * - An answer without a sealed report, or one that brings the end no nearer, fails the call.
 * - After a failure, the next probe has the launcher built again. */
#include "adapters/shared/launcher_driver.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "adapters/shared/judge_call.h"
#include "adapters/shared/report_reader.h"
#include "adapters/shared/stream.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

/* The files of runs that the launcher does not get to are sent again, so a request takes few. */
#define MAX_FILES 256
#define MAX_FILE_BYTES (64 * MIB) /* of them all, unless it has only one run */

/* More than one, since another job's upload of the same piece can be caught half done. */
#define MAX_UPLOADS 4

/* The probe. */

struct launcher_probe {
    struct judge_call base;
    struct launcher_judge *judge;
    bool builds_launcher;
};

static bool keep_launcher(struct launcher_judge *judge, json_object *survey, struct error *error)
{
    const char *launcher = json_member_string(survey, "launcher");

    if (!launcher || !text_is_made_of(launcher, TEXT_ALPHANUMERIC "+/=", SIZE_MAX))
        return error_set(error, "the judge did not send back the launcher that it built");
    judge->confines_files = json_has(survey, WIRE_CONFINES_FILES);
    if (!judge->launcher && !judge->confines_files)
        log_warning(
            "backend %s: its kernel has no Landlock, so each test takes a request of its own, "
            "solutions can reach all the files that the judge lets them, and it runs no checkers",
            judge->setup->name);
    text_replace(&judge->launcher, launcher);
    judge->has_failed = false;
    return true;
}

static bool keep_survey(const struct launcher_probe *probe, char *output, struct error *error)
{
    struct launcher_judge *judge = probe->judge;
    json_object *survey = toolchain_read_survey(output);
    bool ok = !probe->builds_launcher || keep_launcher(judge, survey, error);

    json_object_put(ok ? judge->survey : survey);
    if (ok)
        judge->survey = survey;
    return ok;
}

static void on_survey_answered(void *context, const struct http_answer *answer)
{
    struct launcher_probe *probe = context;
    const struct launcher_judge *judge = probe->judge;
    struct buffer output = {0};
    struct error error;
    bool is_out_of_room;
    enum outcome outcome =
        http_answered(answer, 200)
            ? judge->dialect->read_output(&answer->body, &output, &is_out_of_room, &error)
            : judge->dialect->read_refusal(&judge->endpoint, answer, &error);

    if (outcome == OUTCOME_DONE && !keep_survey(probe, output.data, &error))
        outcome = OUTCOME_FAILED;
    buffer_clear(&output);
    judge_call_end(&probe->base, outcome, error.text);
}

static void start_survey(struct launcher_probe *probe)
{
    const struct launcher_judge *judge = probe->judge;
    char *script = toolchain_survey_script();

    probe->builds_launcher = !judge->launcher || judge->has_failed;
    json_object *body = judge->dialect->new_survey(script, probe->builds_launcher);

    judge_call_send(&probe->base, &judge->endpoint, judge->dialect->run_path,
                    (struct http_request){.json = json_print(body)}, on_survey_answered);
    json_object_put(body);
    free(script);
}

static void on_ping_answered(void *context, const struct http_answer *answer)
{
    struct launcher_probe *probe = context;
    const struct launcher_judge *judge = probe->judge;
    struct error error;

    if (!http_answered(answer, 200))
        judge_call_end(&probe->base, judge->dialect->read_refusal(&judge->endpoint, answer, &error),
                       error.text);
    else if (!judge->dialect->read_ping(&judge->endpoint, answer, &error))
        judge_call_end(&probe->base, OUTCOME_FAILED, error.text);
    else
        start_survey(probe);
}

static struct call *launcher_probe(struct judge *base, outcome_fn *done, void *context)
{
    struct launcher_judge *judge = (struct launcher_judge *)base;
    struct launcher_probe *probe =
        judge_call_new(sizeof *probe, base, judge->setup->loop, done, context);

    probe->judge = judge;
    judge_call_send(&probe->base, &judge->endpoint, judge->dialect->ping_path,
                    (struct http_request){.json = judge->dialect->ping_json}, on_ping_answered);
    return &probe->base.call;
}

/* What the worker threads do for an execution. */

static void choose_runs(struct launch *launch)
{
    size_t first = launch->runs_done, end = first, files = 0;
    int64_t bytes = 0, inline_bytes = 0, run_ms = 0;
    int64_t max_inline_bytes = launch->dialect->max_inline_bytes;

    for (; end < launch->run_count; end++) {
        const struct launch_run *run = &launch->runs[end];

        files += 1 + run->file_paths.count;
        bytes += run->input_bytes;
        inline_bytes += launch->sends_pieces ? run->input_bytes : run->checked_bytes;
        if (end > first &&
            (files > MAX_FILES || bytes > MAX_FILE_BYTES ||
             (max_inline_bytes && inline_bytes > max_inline_bytes) || launch->fetched_bytes > 0))
            break;
        run_ms = MAX(run_ms, run_wall_limit_ms(run->limits.time_ms));
    }
    launch->runs_end = end;
    launch->longest_ms = (launch->has_program ? WIRE_LAST_START_MS : BUILD_TIME_MS) + run_ms;
}

static void write_request(void *payload)
{
    struct launch *launch = payload;
    FILE *body = stream_open(launch->request_path, "we", &launch->error);

    choose_runs(launch);
    bool ok =
        body && stream_close(body, launch->dialect->write_request(launch, body), &launch->error);

    launch->outcome = ok ? OUTCOME_DONE : OUTCOME_FAILED;
}

static enum outcome read_report(struct launch *launch)
{
    struct buffer rest = {0}, output = {0};
    enum outcome outcome =
        report_extract(launch, &rest)
            ? launch->dialect->read_output(&rest, &output, &launch->is_out_of_room, &launch->error)
            : OUTCOME_FAILED;

    if (outcome == OUTCOME_DONE && !text_equal(output.data, (char[]){WIRE_REPORT_MARK, '\0'})) {
        error_set(&launch->error, "the answer has no report from the launcher");
        outcome = OUTCOME_FAILED;
    }
    buffer_clear(&output);
    buffer_clear(&rest);
    return outcome == OUTCOME_DONE ? report_read(launch, launch->dialect->enciphers_reports)
                                   : outcome;
}

/* Each answer must bring the end nearer, or the requests would never stop. */
static bool has_moved_on(const struct launch *before, const struct launch *after)
{
    return after->is_refused || after->compiles > before->compiles ||
           after->has_program > before->has_program || after->runs_done > before->runs_done ||
           after->fetched_bytes > before->fetched_bytes ||
           after->is_out_of_room > before->is_out_of_room;
}

static void read_answer(void *payload)
{
    struct launch *launch = payload;
    struct launch before = {.compiles = launch->compiles,
                            .has_program = launch->has_program,
                            .runs_done = launch->runs_done,
                            .fetched_bytes = launch->fetched_bytes,
                            .is_out_of_room = launch->is_out_of_room};

    text_replace(&launch->build_log, NULL);
    launch->outcome = read_report(launch);
    if (launch->outcome == OUTCOME_DONE && !launch->has_damage && !has_moved_on(&before, launch)) {
        error_set(&launch->error, "the launcher achieved nothing; does the judge limit files to "
                                  "less than twice the expected output?");
        launch->outcome = OUTCOME_FAILED;
    }
}

/* The execution. */

struct launcher_call {
    struct judge_call base;
    struct launcher_judge *judge;
    struct execution *execution;
    struct launch *launch;
    size_t runs_handed_over;
    int uploads;  /* for the request under way */
    FILE *answer; /* while one is coming */
};

static void start_request(struct launcher_call *call);
static void post_request(struct launcher_call *call);

static void call_clear(void *context)
{
    struct launcher_call *call = context;

    if (call->answer)
        fclose(call->answer);
    launch_release(call->launch);
}

static void end_call(struct launcher_call *call, enum outcome outcome, const char *why)
{
    call->judge->has_failed |= outcome == OUTCOME_FAILED;
    judge_call_end(&call->base, outcome, why);
}

static void on_pieces_uploaded(void *context, enum outcome outcome, const char *why)
{
    struct launcher_call *call = context;

    call->base.step = NULL;
    call->launch->has_damage = false;
    if (outcome == OUTCOME_DONE)
        post_request(call);
    else
        end_call(call, outcome, why);
}

static void upload_pieces(struct launcher_call *call)
{
    const struct launcher_dialect *dialect = call->judge->dialect;

    if (!dialect->upload_pieces) {
        call->launch->has_damage = false;
        call->launch->sends_pieces = true;
        start_request(call);
    } else if (call->uploads++ < MAX_UPLOADS) {
        call->base.step =
            dialect->upload_pieces(call->judge, call->launch, on_pieces_uploaded, call);
    } else {
        end_call(call, OUTCOME_FAILED,
                 "the judge's file cache keeps losing or changing the files that are put there");
    }
}

/* The build appears whole, and never replaces one that another call is sending. If it cannot be
 * kept, the next call compiles again. */
static void take_build(struct program *program, const struct launch *launch)
{
    text_replace(&program->build_log, launch->build_log);
    program->refused = launch->is_refused;
    if (launch->has_program && program->build_path &&
        !file_link(launch->program_path, program->build_path) && errno != EEXIST)
        log_warning("cannot keep a build as %s: %s", program->build_path, strerror(errno));
}

static bool hand_over_runs(struct launcher_call *call, struct error *error)
{
    struct execution *execution = call->execution;

    while (call->runs_handed_over < call->launch->runs_done) {
        const struct launch_run *ended = &call->launch->runs[call->runs_handed_over];
        struct run *run = &execution->runs[call->runs_handed_over++];

        if (!file_rename(ended->output_path, run->stdout_path))
            return error_errno(error, "cannot create %s", run->stdout_path);
        run->result = ended->result;
        execution->run_ended(execution, run);
    }
    return true;
}

static void continue_or_end(struct launcher_call *call)
{
    const struct launch *launch = call->launch;
    struct execution *execution = call->execution;

    if (launch->is_refused || (launch->compiles && launch->runs_done == launch->run_count) ||
        (!launch->fetched_bytes && execution->should_stop && execution->should_stop(execution)))
        end_call(call, OUTCOME_DONE, NULL);
    else
        start_request(call);
}

static void on_answer_read(void *context, void *payload)
{
    struct launcher_call *call = context;
    struct launch *launch = payload;

    call->base.step = NULL;
    if (launch->outcome != OUTCOME_DONE) {
        end_call(call, launch->outcome, launch->error.text);
        return;
    }
    if (launch->build_log)
        take_build(&call->execution->program, launch);
    if (launch->has_damage)
        upload_pieces(call);
    else if (hand_over_runs(call, &launch->error))
        continue_or_end(call);
    else
        end_call(call, OUTCOME_FAILED, launch->error.text);
}

static void on_request_answered(void *context, const struct http_answer *answer)
{
    static const struct work_type reading = {read_answer, launch_release};
    struct launcher_call *call = context;
    const struct launcher_judge *judge = call->judge;
    struct error error;
    bool is_saved = stream_close(call->answer, true, &error);

    call->answer = NULL;
    if (!is_saved)
        end_call(call, OUTCOME_FAILED, error.text);
    else if (http_answered(answer, 200))
        call->base.step =
            worker_run(call->base.loop, &reading, launch_hold(call->launch), on_answer_read, call);
    else if (http_answered(answer, 404) && !answer->is_html && judge->dialect->upload_pieces &&
             call->launch->piece_count > 0)
        upload_pieces(call);
    else
        end_call(call, judge->dialect->read_refusal(&judge->endpoint, answer, &error), error.text);
}

static void post_request(struct launcher_call *call)
{
    const struct launcher_dialect *dialect = call->judge->dialect;
    struct launch *launch = call->launch;

    call->answer = stream_open(launch->answer_path, "we", &launch->error);
    if (!call->answer) {
        end_call(call, OUTCOME_FAILED, launch->error.text);
        return;
    }
    judge_call_send(&call->base, &call->judge->endpoint, dialect->run_path,
                    (struct http_request){.json_path = launch->request_path,
                                          .sink = stream_to_file,
                                          .sink_context = call->answer,
                                          .max_answer_bytes = dialect->max_answer_bytes,
                                          .timeout_ms = dialect->overhead_ms + launch->longest_ms},
                    on_request_answered);
}

static void on_request_written(void *context, void *payload)
{
    struct launcher_call *call = context;
    const struct launch *launch = payload;

    call->base.step = NULL;
    if (launch->outcome == OUTCOME_DONE)
        post_request(call);
    else
        end_call(call, launch->outcome, launch->error.text);
}

static void start_request(struct launcher_call *call)
{
    static const struct work_type writing = {write_request, launch_release};

    call->uploads = 0;
    call->base.step =
        worker_run(call->base.loop, &writing, launch_hold(call->launch), on_request_written, call);
}

static const struct language *choose_language(const struct launcher_judge *judge,
                                              const struct backend_language *wanted)
{
    return judge->dialect->choose_language ? judge->dialect->choose_language(wanted)
                                           : wanted->language;
}

static enum outcome prepare_launch(struct launcher_call *call, struct error *error)
{
    const struct launcher_judge *judge = call->judge;
    struct program *program = &call->execution->program;
    const struct language *language = choose_language(judge, program->on_backend);
    const char *compiler = language ? toolchain_compiler(judge->survey, language) : NULL;

    if (!compiler) {
        error_set(error, "the judge cannot run %s", program->on_backend->id);
        return OUTCOME_UNFIT;
    }
    if (program->trusted && !judge->confines_files) {
        error_set(error,
                  "without Landlock, the judge cannot hide a checker's files from solutions");
        return OUTCOME_UNFIT;
    }
    text_replace(&program->compiler, compiler);

    /* Of its own, since the worker thread of a cancelled call may still be writing. */
    char *folder = file_make_unique_folder(call->execution->folder, "launch", error);
    if (!folder)
        return OUTCOME_FAILED;
    struct launch *launch = call->launch = launch_new(call->execution, language, folder);

    free(folder);
    launch->dialect = judge->dialect;
    launch->launcher = xstrdup(judge->launcher);
    memcpy(launch->secret, judge->setup->secret, sizeof launch->secret);
    for (size_t i = 0; i < launch->run_count; i++)
        if (!judge->dialect->check_run_fits(&launch->runs[i], error))
            return OUTCOME_UNFIT;

    /* With a second name for a kept build, the call does not mind if it is removed meanwhile. */
    launch->compiles = launch->has_program =
        program->build_path && file_link(program->build_path, launch->program_path);
    return OUTCOME_DONE;
}

static void begin_execution(void *context)
{
    struct launcher_call *call = context;
    struct error error;
    enum outcome outcome = prepare_launch(call, &error);

    if (outcome == OUTCOME_DONE)
        continue_or_end(call);
    else
        judge_call_end(&call->base, outcome, error.text);
}

static struct call *launcher_execute(struct judge *base, struct execution *execution,
                                     outcome_fn *done, void *context)
{
    struct launcher_judge *judge = (struct launcher_judge *)base;
    struct launcher_call *call =
        judge_call_new(sizeof *call, base, judge->setup->loop, done, context);

    call->base.clear = call_clear;
    call->judge = judge;
    call->execution = execution;
    judge_call_begin(&call->base, begin_execution);
    return &call->base.call;
}

/* The judge. */

static bool launcher_offers(const struct judge *base, const struct backend_language *wanted)
{
    const struct launcher_judge *judge = (const struct launcher_judge *)base;
    const struct language *language = choose_language(judge, wanted);

    return language && toolchain_offers(judge->survey, language);
}

static const char *launcher_compiler(const struct judge *base,
                                     const struct backend_language *wanted)
{
    const struct launcher_judge *judge = (const struct launcher_judge *)base;
    const struct language *language = choose_language(judge, wanted);

    return language ? toolchain_compiler(judge->survey, language) : NULL;
}

static void launcher_close(struct judge *base)
{
    struct launcher_judge *judge = (struct launcher_judge *)base;

    endpoint_clear(&judge->endpoint);
    json_object_put(judge->survey);
    free(judge->launcher);
    free(judge);
}

struct judge *launcher_judge_open(const struct judge_setup *setup,
                                  const struct launcher_dialect *dialect, struct endpoint endpoint)
{
    static const struct judge_calls calls = {.close = launcher_close,
                                             .probe = launcher_probe,
                                             .offers = launcher_offers,
                                             .compiler = launcher_compiler,
                                             .execute = launcher_execute};
    struct launcher_judge *judge = xcalloc(1, sizeof *judge);

    endpoint.judge = &judge->judge;
    endpoint.loop = setup->loop;
    *judge = (struct launcher_judge){.judge = {.calls = &calls,
                                               .keeps_builds = true,
                                               .keeps_inputs = true,
                                               .runs_checkers = true,
                                               .probe_only_surveys = true},
                                     .setup = setup,
                                     .dialect = dialect,
                                     .endpoint = endpoint};
    return &judge->judge;
}
