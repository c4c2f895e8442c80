/* An execution is a row of steps: the builds, and then the runs. A step uploads the files that the
 * judge lacks, makes one request, downloads its product and deletes what is no longer needed.
 *
 * When something goes wrong:
 * - A step starts again if the judge has lost one of its files, twice at most.
 * - A run that was over its memory limit and still ended well is measured once more.
 * - A status that is unknown, or that its measurements contradict, fails the call. */
#include <string.h>
#include <sys/param.h>

#include "adapters/go_judge/api.h"
#include "adapters/go_judge/kept_inputs.h"
#include "adapters/go_judge/step.h"
#include "adapters/shared/judge_call.h"
#include "protocol/base/http.h"
#include "protocol/base/text.h"

/* How often one step starts again because the judge has lost a file. */
#define MAX_REPEATS 2

/* Beyond these the numbers of a request, or its time-out, would overflow. */
#define MAX_TIME_MS (4 * HOUR_MS)
#define MAX_MEMORY_BYTES (INT64_MAX / 2)

struct go_judge_execution {
    struct judge_call base;
    struct execution *execution;
    struct go_judge_steps steps;
    size_t runs_done;
    bool has_stopped; /* before its last run */

    json_object *body;                 /* of the step under way; NULL between steps */
    struct go_judge_program *building; /* NULL if that is a run */
    bool downloading;
    int repeats;
    bool measures_again;     /* the run under way is to be done once more */
    size_t first_unrepeated; /* the runs before it have had their second chance */
};

static void program_init(struct go_judge_program *staged, const struct go_judge *service,
                         struct program *program, const char *folder, const char *role)
{
    staged->program = program;
    staged->built = !program;
    if (!program)
        return;
    toolchain_init(&staged->toolchain, program->language);
    toolchain_use_precompiled(&staged->toolchain, program);
    staged->built_path =
        program->build_path ? xstrdup(program->build_path) : xasprintf("%s/%s", folder, role);
    staged->built = file_size(staged->built_path) >= 0;
    text_replace(&program->compiler, toolchain_compiler(service->compilers, program->language));
}

static void program_clear(struct go_judge_program *staged)
{
    toolchain_clear(&staged->toolchain);
    free(staged->built_path);
}

static void call_clear(void *context)
{
    struct go_judge_execution *call = context;

    file_set_free(call->steps.files);
    json_object_put(call->body);
    program_clear(&call->steps.solution);
    program_clear(&call->steps.interactor);
}

static bool is_refused(const struct execution *execution)
{
    return execution->program.refused || (execution->interactor && execution->interactor->refused);
}

/* Leaves no body if there is no further step. */
static void plan_step(struct go_judge_execution *call)
{
    struct go_judge_steps *steps = &call->steps;
    const struct execution *execution = call->execution;
    struct go_judge_program *staged = steps->solution.built ? &steps->interactor : &steps->solution;

    call->building = staged->built ? NULL : staged;
    call->repeats = 0;
    if (is_refused(execution) || call->has_stopped ||
        (staged->built && call->runs_done == execution->run_count))
        file_set_release(steps->files, FILE_FOR_WHOLE_CALL);
    else if (call->building)
        call->body = step_build_request(steps, staged);
    else
        call->body = step_run_request(steps, &execution->runs[call->runs_done]);
}

static http_done_fn on_step_answered;

static void advance(struct go_judge_execution *call)
{
    struct go_judge_file_set *files = call->steps.files;

    if (!call->body)
        plan_step(call);
    file_set_delete_released(files);
    if (file_set_upload_one(files) || file_set_is_deleting(files))
        return; /* a run needs the room */
    if (call->body)
        call->base.step = go_judge_run(call->steps.service, call->body, on_step_answered, call);
    else
        judge_call_end(&call->base, OUTCOME_DONE, NULL);
}

static void end_step(struct go_judge_execution *call)
{
    struct execution *execution = call->execution;

    json_object_put(call->body);
    call->body = NULL;
    file_set_release(call->steps.files, FILE_FOR_ONE_STEP);
    if (call->building)
        call->building->built = true;
    else if (call->measures_again)
        call->first_unrepeated = call->runs_done + 1;
    else
        execution->run_ended(execution, &execution->runs[call->runs_done++]);
    call->has_stopped =
        !call->measures_again && execution->should_stop && execution->should_stop(execution);
    advance(call);
}

static void repeat_step(struct go_judge_execution *call)
{
    if (call->repeats++ == MAX_REPEATS) {
        judge_call_end(
            &call->base, OUTCOME_FAILED,
            "go-judge keeps losing files; is its -file-timeout too short, or does `url` lead to "
            "more than one?");
        return;
    }
    file_set_upload_again(call->steps.files);
    advance(call);
}

static void on_transferred(void *context, enum outcome outcome, const char *why)
{
    struct go_judge_execution *call = context;
    bool downloaded = call->downloading;

    call->downloading = false;
    if (outcome != OUTCOME_DONE)
        judge_call_end(&call->base, outcome, why);
    else if (!downloaded)
        advance(call);
    else if (file_set_has_lost(call->steps.files))
        repeat_step(call);
    else
        end_step(call);
}

static void take_results(struct go_judge_execution *call, json_object *results)
{
    const struct go_judge_steps *steps = &call->steps;
    struct go_judge_product product;
    struct error error;
    enum outcome outcome = call->building
                               ? step_read_build(steps, call->building, results, &product, &error)
                               : step_read_run(steps, &call->execution->runs[call->runs_done],
                                               results, &product, &error);

    call->measures_again =
        outcome == OUTCOME_DONE && !call->building && call->runs_done >= call->first_unrepeated &&
        step_outlived_memory_limit(&call->execution->runs[call->runs_done], results);
    if (outcome == OUTCOME_FAILED && strstr(error.text, "no space") &&
        kept_inputs_make_room(steps->service->inputs))
        outcome = OUTCOME_BUSY;
    if (outcome != OUTCOME_DONE) {
        judge_call_end(&call->base, outcome, error.text);
    } else if (product.id) {
        call->downloading = true;
        file_set_download(steps->files, &product);
    } else {
        end_step(call);
    }
}

static void on_step_answered(void *context, const struct http_answer *answer)
{
    struct go_judge_execution *call = context;
    json_object *results = go_judge_parse(answer, json_type_array);
    struct error error;

    call->base.step = NULL;
    if (results)
        take_results(call, results);
    else if (http_answered(answer, 500) &&
             file_set_is_named_in(call->steps.files, buffer_text(&answer->body)))
        repeat_step(call);
    else
        judge_call_end(&call->base,
                       go_judge_refusal((struct go_judge *)call->base.judge, answer, &error),
                       error.text);
    json_object_put(results);
}

static bool fits(const struct execution *execution)
{
    for (size_t i = 0; i < execution->run_count; i++)
        if (execution->runs[i].limits.time_ms > MAX_TIME_MS ||
            execution->runs[i].limits.memory_bytes > MAX_MEMORY_BYTES)
            return false;
    return true;
}

static void begin(void *context)
{
    struct go_judge_execution *call = context;
    const struct program *program = &call->execution->program;
    struct error error;

    if (!toolchain_offers(call->steps.service->compilers, program->language)) {
        error_set(&error, "the judge cannot run %s", program->on_backend->id);
        judge_call_end(&call->base, OUTCOME_UNFIT, error.text);
    } else if (fits(call->execution)) {
        advance(call);
    } else {
        judge_call_end(&call->base, OUTCOME_UNFIT,
                       "a test's limit is over 4 hours, or more memory than can be asked for");
    }
}

static int64_t longest_duration_ms(const struct execution *execution)
{
    int64_t total_ms = 2 * BUILD_TIME_MS;

    for (size_t i = 0; i < execution->run_count; i++)
        total_ms += run_wall_limit_ms(MIN(execution->runs[i].limits.time_ms, MAX_TIME_MS));
    return total_ms;
}

struct call *go_judge_execute(struct judge *judge, struct execution *execution, outcome_fn *done,
                              void *context)
{
    const struct go_judge *service = (struct go_judge *)judge;
    struct go_judge_execution *call =
        judge_call_new(sizeof *call, judge, service->setup->loop, done, context);
    struct go_judge_steps *steps = &call->steps;

    call->base.clear = call_clear;
    call->execution = execution;
    steps->service = service;
    steps->files =
        file_set_new(service, longest_duration_ms(execution), on_transferred, &call->base);
    program_init(&steps->solution, service, &execution->program, execution->folder, "solution");
    program_init(&steps->interactor, service, execution->interactor, execution->folder,
                 "interactor");
    judge_call_begin(&call->base, begin);
    return &call->base.call;
}
