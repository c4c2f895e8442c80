/* An execution is a row of steps: the builds, and then the runs. A step uploads the files that the
 * judge lacks, makes one request, downloads its product and deletes what is no longer needed. */
#include <sys/param.h>

#include "adapters/go_judge/api.h"
#include "adapters/go_judge/step.h"
#include "protocol/base/http_text.h"
#include "protocol/base/text.h"
#include "protocol/base/timer.h"

/* How often one step starts again because the judge has lost a file. */
#define MAX_REPEATS 2

/* Beyond these the numbers of a request, or its time-out, would overflow. */
#define MAX_TIME_MS (4 * HOUR_MS)
#define MAX_MEMORY_BYTES (INT64_MAX / 2)

struct passage {
    struct call call;
    struct execution *execution;
    struct stage stage;
    struct timer *start;
    size_t runs_done;

    json_object *body;       /* of the step under way; NULL between steps */
    struct player *building; /* NULL if that is a run */
    struct call *request;
    bool downloading;
    int repeats;

    outcome_fn *done;
    void *context;
};

static void player_init(struct player *player, const struct go_judge *judge,
                        struct program *program, const char *folder, const char *role)
{
    player->program = program;
    player->built = !program;
    if (!program)
        return;
    toolchain_init(&player->toolchain, program->language);
    player->built_path =
        program->build_path ? xstrdup(program->build_path) : xasprintf("%s/%s", folder, role);
    player->built = file_size(player->built_path) >= 0;
    text_replace(&program->compiler, json_member_string(judge->compilers, program->language->id));
}

static void player_clear(struct player *player)
{
    toolchain_clear(&player->toolchain);
    free(player->built_path);
}

static void passage_free(struct call *call)
{
    struct passage *passage = (struct passage *)call;

    call_cancel(&passage->request);
    timer_free(passage->start);
    shelf_free(passage->stage.shelf);
    json_object_put(passage->body);
    player_clear(&passage->stage.solution);
    player_clear(&passage->stage.interactor);
    free(passage);
}

static void finish(struct passage *passage, enum outcome outcome, const char *why)
{
    passage->done(passage->context, outcome, why);
    passage_free(&passage->call);
}

static bool is_refused(const struct execution *execution)
{
    return execution->program.refused || (execution->interactor && execution->interactor->refused);
}

/* Leaves no body if there is no further step. */
static void plan_step(struct passage *passage)
{
    struct stage *stage = &passage->stage;
    const struct execution *execution = passage->execution;
    struct player *player = stage->solution.built ? &stage->interactor : &stage->solution;

    passage->building = player->built ? NULL : player;
    passage->repeats = 0;
    if (is_refused(execution) || (player->built && passage->runs_done == execution->run_count))
        shelf_retire(stage->shelf, SHELF_WHOLE_CALL);
    else if (passage->building)
        passage->body = step_build_request(stage, player);
    else
        passage->body = step_run_request(stage, &execution->runs[passage->runs_done]);
}

static http_done_fn on_answer;

static void advance(struct passage *passage)
{
    struct shelf *shelf = passage->stage.shelf;

    if (!passage->body)
        plan_step(passage);
    if (shelf_delete_one(shelf) || shelf_upload_one(shelf))
        return;
    if (passage->body)
        passage->request = go_judge_run(passage->stage.judge, passage->body, on_answer, passage);
    else
        finish(passage, OUTCOME_DONE, NULL);
}

static void end_step(struct passage *passage)
{
    struct execution *execution = passage->execution;

    json_object_put(passage->body);
    passage->body = NULL;
    shelf_retire(passage->stage.shelf, SHELF_ONE_STEP);
    if (passage->building)
        passage->building->built = true;
    else
        execution->run_ended(execution, &execution->runs[passage->runs_done++]);
    advance(passage);
}

static void repeat_step(struct passage *passage)
{
    if (passage->repeats++ == MAX_REPEATS) {
        finish(passage, OUTCOME_FAILED,
               "go-judge keeps losing files; is its -file-timeout too short, or does `url` lead to "
               "more than one?");
        return;
    }
    shelf_distrust(passage->stage.shelf);
    advance(passage);
}

static void on_transferred(void *context, enum outcome outcome, const char *why)
{
    struct passage *passage = context;
    bool downloaded = passage->downloading;

    passage->downloading = false;
    if (outcome != OUTCOME_DONE)
        finish(passage, outcome, why);
    else if (!downloaded)
        advance(passage);
    else if (shelf_has_lost(passage->stage.shelf))
        repeat_step(passage);
    else
        end_step(passage);
}

static void take_results(struct passage *passage, json_object *results)
{
    const struct stage *stage = &passage->stage;
    struct shelf_product product;
    struct error error;
    enum outcome outcome =
        passage->building ? step_read_build(stage, passage->building, results, &product, &error)
                          : step_read_run(stage, &passage->execution->runs[passage->runs_done],
                                          results, &product, &error);

    if (outcome != OUTCOME_DONE) {
        finish(passage, outcome, error.text);
    } else if (product.id) {
        passage->downloading = true;
        shelf_download(stage->shelf, &product);
    } else {
        end_step(passage);
    }
}

static void on_answer(void *context, const struct http_answer *answer)
{
    struct passage *passage = context;
    json_object *results = go_judge_parse(answer, json_type_array);
    struct error error;

    passage->request = NULL;
    if (results)
        take_results(passage, results);
    else if (http_answered(answer, 500) &&
             shelf_is_named_in(passage->stage.shelf, buffer_text(&answer->body)))
        repeat_step(passage);
    else
        finish(passage, go_judge_refusal(passage->stage.judge->options, answer, &error),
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
    struct passage *passage = context;

    if (fits(passage->execution))
        advance(passage);
    else
        finish(passage, OUTCOME_UNFIT,
               "a test's limit is over 4 hours, or more memory than can be asked for");
}

static int64_t longest_duration_ms(const struct execution *execution)
{
    int64_t total_ms = 2 * BUILD_TIME_MS;

    for (size_t i = 0; i < execution->run_count; i++)
        total_ms += run_wall_limit_ms(MIN(execution->runs[i].limits.time_ms, MAX_TIME_MS));
    return total_ms;
}

struct call *go_judge_execute(struct backend *backend, struct execution *execution,
                              outcome_fn *done, void *context)
{
    const struct go_judge *judge = (struct go_judge *)backend;
    struct passage *passage = xcalloc(1, sizeof *passage);
    struct stage *stage = &passage->stage;

    *passage = (struct passage){.call = {passage_free},
                                .execution = execution,
                                .start = timer_new(judge->setup->loop, begin, passage),
                                .done = done,
                                .context = context};
    stage->judge = judge;
    stage->shelf = shelf_new(judge, longest_duration_ms(execution), on_transferred, passage);
    player_init(&stage->solution, judge, &execution->program, execution->folder, "solution");
    player_init(&stage->interactor, judge, execution->interactor, execution->folder, "interactor");
    timer_set(passage->start, 0);
    return &passage->call;
}
