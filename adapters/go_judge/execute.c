/* An execution is a row of steps: the builds, and then the runs. A step uploads the files that the
 * judge lacks, makes one request, downloads its product and deletes what is no longer needed. */
#include <sys/param.h>

#include "adapters/go_judge/api.h"
#include "adapters/go_judge/step.h"
#include "adapters/shared/judge_call.h"
#include "protocol/base/http.h"
#include "protocol/base/text.h"

/* How often one step starts again because the judge has lost a file. */
#define MAX_REPEATS 2

/* Beyond these the numbers of a request, or its time-out, would overflow. */
#define MAX_TIME_MS (4 * HOUR_MS)
#define MAX_MEMORY_BYTES (INT64_MAX / 2)

struct attempt {
    struct judge_call base;
    struct execution *execution;
    struct stage stage;
    size_t runs_done;

    json_object *body;               /* of the step under way; NULL between steps */
    struct staged_program *building; /* NULL if that is a run */
    bool downloading;
    int repeats;
    bool measures_again;     /* the run under way is to be done once more */
    size_t first_unrepeated; /* the runs before it have had their second chance */
};

static void staged_init(struct staged_program *staged, const struct go_judge *service,
                        struct program *program, const char *folder, const char *role)
{
    staged->program = program;
    staged->built = !program;
    if (!program)
        return;
    toolchain_init(&staged->toolchain, program->language);
    staged->built_path =
        program->build_path ? xstrdup(program->build_path) : xasprintf("%s/%s", folder, role);
    staged->built = file_size(staged->built_path) >= 0;
    text_replace(&program->compiler, toolchain_compiler(service->compilers, program->language));
}

static void staged_clear(struct staged_program *staged)
{
    toolchain_clear(&staged->toolchain);
    free(staged->built_path);
}

static void attempt_clear(void *context)
{
    struct attempt *attempt = context;

    shelf_free(attempt->stage.shelf);
    json_object_put(attempt->body);
    staged_clear(&attempt->stage.solution);
    staged_clear(&attempt->stage.interactor);
}

static bool is_refused(const struct execution *execution)
{
    return execution->program.refused || (execution->interactor && execution->interactor->refused);
}

/* Leaves no body if there is no further step. */
static void plan_step(struct attempt *attempt)
{
    struct stage *stage = &attempt->stage;
    const struct execution *execution = attempt->execution;
    struct staged_program *staged = stage->solution.built ? &stage->interactor : &stage->solution;

    attempt->building = staged->built ? NULL : staged;
    attempt->repeats = 0;
    if (is_refused(execution) || (staged->built && attempt->runs_done == execution->run_count))
        shelf_retire(stage->shelf, SHELF_WHOLE_CALL);
    else if (attempt->building)
        attempt->body = step_build_request(stage, staged);
    else
        attempt->body = step_run_request(stage, &execution->runs[attempt->runs_done]);
}

static http_done_fn on_answer;

static void advance(struct attempt *attempt)
{
    struct shelf *shelf = attempt->stage.shelf;

    if (!attempt->body)
        plan_step(attempt);
    shelf_delete_retired(shelf);
    if (shelf_upload_one(shelf) || shelf_is_deleting(shelf))
        return; /* a run needs the room */
    if (attempt->body)
        attempt->base.step =
            go_judge_run(attempt->stage.service, attempt->body, on_answer, attempt);
    else
        judge_call_end(&attempt->base, OUTCOME_DONE, NULL);
}

static void end_step(struct attempt *attempt)
{
    struct execution *execution = attempt->execution;

    json_object_put(attempt->body);
    attempt->body = NULL;
    shelf_retire(attempt->stage.shelf, SHELF_ONE_STEP);
    if (attempt->building)
        attempt->building->built = true;
    else if (attempt->measures_again)
        attempt->first_unrepeated = attempt->runs_done + 1;
    else
        execution->run_ended(execution, &execution->runs[attempt->runs_done++]);
    advance(attempt);
}

static void repeat_step(struct attempt *attempt)
{
    if (attempt->repeats++ == MAX_REPEATS) {
        judge_call_end(
            &attempt->base, OUTCOME_FAILED,
            "go-judge keeps losing files; is its -file-timeout too short, or does `url` lead to "
            "more than one?");
        return;
    }
    shelf_distrust(attempt->stage.shelf);
    advance(attempt);
}

static void on_transferred(void *context, enum outcome outcome, const char *why)
{
    struct attempt *attempt = context;
    bool downloaded = attempt->downloading;

    attempt->downloading = false;
    if (outcome != OUTCOME_DONE)
        judge_call_end(&attempt->base, outcome, why);
    else if (!downloaded)
        advance(attempt);
    else if (shelf_has_lost(attempt->stage.shelf))
        repeat_step(attempt);
    else
        end_step(attempt);
}

static void take_results(struct attempt *attempt, json_object *results)
{
    const struct stage *stage = &attempt->stage;
    struct shelf_product product;
    struct error error;
    enum outcome outcome =
        attempt->building ? step_read_build(stage, attempt->building, results, &product, &error)
                          : step_read_run(stage, &attempt->execution->runs[attempt->runs_done],
                                          results, &product, &error);

    attempt->measures_again =
        outcome == OUTCOME_DONE && !attempt->building &&
        attempt->runs_done >= attempt->first_unrepeated &&
        step_outlived_memory_limit(&attempt->execution->runs[attempt->runs_done], results);
    if (outcome != OUTCOME_DONE) {
        judge_call_end(&attempt->base, outcome, error.text);
    } else if (product.id) {
        attempt->downloading = true;
        shelf_download(stage->shelf, &product);
    } else {
        end_step(attempt);
    }
}

static void on_answer(void *context, const struct http_answer *answer)
{
    struct attempt *attempt = context;
    json_object *results = go_judge_parse(answer, json_type_array);
    struct error error;

    attempt->base.step = NULL;
    if (results)
        take_results(attempt, results);
    else if (http_answered(answer, 500) &&
             shelf_is_named_in(attempt->stage.shelf, buffer_text(&answer->body)))
        repeat_step(attempt);
    else
        judge_call_end(&attempt->base,
                       go_judge_refusal((struct go_judge *)attempt->base.judge, answer, &error),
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
    struct attempt *attempt = context;

    if (fits(attempt->execution))
        advance(attempt);
    else
        judge_call_end(&attempt->base, OUTCOME_UNFIT,
                       "a test's limit is over 4 hours, or more memory than can be asked for");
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
    struct attempt *attempt =
        judge_call_new(sizeof *attempt, judge, service->setup->loop, done, context);
    struct stage *stage = &attempt->stage;

    attempt->base.clear = attempt_clear;
    attempt->execution = execution;
    stage->service = service;
    stage->shelf =
        shelf_new(service, longest_duration_ms(execution), on_transferred, &attempt->base);
    staged_init(&stage->solution, service, &execution->program, execution->folder, "solution");
    staged_init(&stage->interactor, service, execution->interactor, execution->folder,
                "interactor");
    judge_call_begin(&attempt->base, begin);
    return &attempt->base.call;
}
