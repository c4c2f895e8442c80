/* An execution goes to Jobe as one batch after another:
 *
 *   write the request -> post it -> read the answer -> hand over the runs that ended -> next batch
 *                          ^  | 404        | a damaged piece
 *                          +--+- restock <-+
 *
 * The first batch builds the program, and brings it back if there will be another or the build
 * is to be kept. The launcher ends a batch early when its answer is full or time is short; the next
 * one starts from there. */
#include <stdio.h>
#include <sys/param.h>

#include "adapters/jobe/answer.h"
#include "adapters/jobe/api.h"
#include "adapters/jobe/cache.h"
#include "adapters/jobe/languages.h"
#include "adapters/jobe/request.h"
#include "adapters/shared/judge_call.h"
#include "adapters/shared/kept_build.h"
#include "adapters/shared/stream.h"
#include "protocol/base/http.h"
#include "protocol/base/text.h"

/* More than one, since another job's upload of the same piece can be caught half done. */
#define MAX_RESTOCKS 4

/* A run that starts last must still be over, and reported, when Jobe ends the request. */
#define MAX_RUN_WALL_MS (JOBE_WALL_MS - WIRE_LAST_START_MS - 5 * SECOND_MS)

struct attempt {
    struct judge_call base;
    struct jobe *jobe;
    struct execution *execution;

    char *folder; /* of its own, since the chore of a cancelled call may still be writing */
    struct batch *batch;
    int restocks; /* of this batch */
    FILE *answer; /* while one is coming */
};

static void post_batch(struct attempt *attempt);
static void start_batch(struct attempt *attempt, struct progress progress);

static void attempt_clear(void *context)
{
    struct attempt *attempt = context;

    if (attempt->answer)
        fclose(attempt->answer);
    batch_release(attempt->batch);
    free(attempt->folder);
}

static void attempt_end(struct attempt *attempt, enum outcome outcome, const char *why)
{
    if (outcome == OUTCOME_FAILED)
        attempt->jobe->survey.in_doubt = true;
    judge_call_end(&attempt->base, outcome, why);
}

static void start_chore(struct attempt *attempt, const struct work_type *type, work_done_fn *done)
{
    attempt->base.step =
        worker_run(attempt->jobe->setup->loop, type, batch_hold(attempt->batch), done, attempt);
}

static void on_restocked(void *context, enum outcome outcome, const char *why)
{
    struct attempt *attempt = context;

    attempt->base.step = NULL;
    attempt->batch->has_damage = false;
    if (outcome == OUTCOME_DONE)
        post_batch(attempt);
    else
        attempt_end(attempt, outcome, why);
}

static void restock(struct attempt *attempt)
{
    if (attempt->restocks++ < MAX_RESTOCKS)
        attempt->base.step = cache_restock(attempt->jobe, attempt->batch, on_restocked, attempt);
    else
        attempt_end(attempt, OUTCOME_FAILED,
                    "Jobe's file cache keeps losing or changing the files that are put there");
}

static bool hand_over_runs(const struct attempt *attempt, struct error *error)
{
    const struct batch *batch = attempt->batch;
    struct execution *execution = attempt->execution;
    bool ok = true;

    for (size_t i = batch->first_run; ok && i < batch->progress.runs_done; i++) {
        struct run *run = &execution->runs[i];
        char *output = batch_output_path(batch, i);

        run->result = batch->runs[i - batch->first_run].result;
        ok = rename(output, run->stdout_path) == 0 ||
             error_errno(error, "cannot create %s", run->stdout_path);
        if (ok)
            execution->run_ended(execution, run);
        free(output);
    }
    return ok;
}

static void take_results(struct attempt *attempt)
{
    const struct batch *batch = attempt->batch;
    struct execution *execution = attempt->execution;
    struct error error;

    if (batch->compile_log)
        text_replace(&execution->program.build_log, batch->compile_log);
    execution->program.refused = batch->compile_failed;
    if (batch->compile_log && batch->progress.has_program) /* this batch has built it */
        kept_build_store(&execution->program, batch->program_path);

    if (!hand_over_runs(attempt, &error))
        attempt_end(attempt, OUTCOME_FAILED, error.text);
    else if (batch->compile_failed || batch->progress.runs_done == execution->run_count)
        attempt_end(attempt, OUTCOME_DONE, NULL);
    else
        start_batch(attempt, batch->progress);
}

static void on_answer_read(void *context, void *payload)
{
    struct attempt *attempt = context;
    const struct batch *batch = payload;

    attempt->base.step = NULL;
    if (batch->outcome != OUTCOME_DONE)
        attempt_end(attempt, batch->outcome, batch->error.text);
    else if (batch->has_damage)
        restock(attempt);
    else
        take_results(attempt);
}

static void on_answer(void *context, const struct http_answer *answer)
{
    struct attempt *attempt = context;
    struct error error;
    bool is_saved = stream_close(attempt->answer, true, &error);

    attempt->base.step = NULL;
    attempt->answer = NULL;
    if (!is_saved)
        attempt_end(attempt, OUTCOME_FAILED, error.text);
    else if (http_answered(answer, 200))
        start_chore(attempt, &batch_read_answer, on_answer_read);
    else if (http_answered(answer, 404) && !answer->is_html && attempt->batch->piece_count > 0)
        restock(attempt);
    else
        attempt_end(attempt, jobe_refusal(attempt->jobe, answer, &error), error.text);
}

static int64_t longest_launch_ms(const struct batch *batch)
{
    int64_t run_ms = 0;

    for (size_t i = 0; i < batch->run_count; i++)
        run_ms = MAX(run_ms, run_wall_limit_ms(batch->runs[i].limits.time_ms));
    return (batch->progress.has_program ? WIRE_LAST_START_MS : BUILD_TIME_MS) + run_ms;
}

static void post_batch(struct attempt *attempt)
{
    char *request_path = batch_path(attempt->batch, BATCH_REQUEST_FILE);
    char *answer_path = batch_path(attempt->batch, BATCH_ANSWER_FILE);
    struct http_request request = {.method = "POST",
                                   .json_path = request_path,
                                   .sink = stream_to_file,
                                   .max_answer_bytes = ANSWER_MAX_BYTES,
                                   .timeout_ms =
                                       JOBE_TIMEOUT_MS + longest_launch_ms(attempt->batch)};
    struct error error;

    request.sink_context = attempt->answer = stream_open(answer_path, "we", &error);
    if (attempt->answer)
        attempt->base.step =
            endpoint_send(&attempt->jobe->endpoint, "/runs", request, on_answer, attempt);
    else
        attempt_end(attempt, OUTCOME_FAILED, error.text);
    free(request_path);
    free(answer_path);
}

static void on_request_written(void *context, void *payload)
{
    struct attempt *attempt = context;
    const struct batch *batch = payload;

    attempt->base.step = NULL;
    if (batch->outcome == OUTCOME_DONE)
        post_batch(attempt);
    else
        attempt_end(attempt, batch->outcome, batch->error.text);
}

static void start_batch(struct attempt *attempt, struct progress progress)
{
    batch_release(attempt->batch);
    attempt->batch = batch_new(attempt->jobe, attempt->execution, attempt->folder, &progress);
    attempt->restocks = 0;
    start_chore(attempt, &batch_write_request, on_request_written);
}

static bool check_fit(const struct jobe *jobe, struct execution *execution, struct error *error)
{
    const struct language *language = jobe_choose_language(execution->program.on_backend);
    const char *compiler = language ? jobe_compiler(&jobe->survey, language) : NULL;

    if (!compiler)
        return error_set(error, "this Jobe cannot run %s", execution->program.on_backend->id);
    if (execution->program.trusted && !jobe->survey.confines_files)
        return error_set(
            error, "without Landlock, this Jobe cannot hide a checker's files from solutions");
    text_replace(&execution->program.compiler, compiler);

    for (size_t i = 0; i < execution->run_count; i++) {
        int64_t time_ms = execution->runs[i].limits.time_ms;

        if (time_ms > MAX_RUN_WALL_MS || run_wall_limit_ms(time_ms) > MAX_RUN_WALL_MS)
            return error_set(error,
                             "a time limit of %s is too long for Jobe, which ends a request "
                             "after %s",
                             clock_format_duration(time_ms).text,
                             clock_format_duration(JOBE_WALL_MS).text);
    }
    return true;
}

static void start_first_batch(struct attempt *attempt)
{
    char *own_path = xasprintf("%s/" BATCH_PROGRAM_FILE, attempt->folder);
    bool built = kept_build_borrow(&attempt->execution->program, own_path);

    free(own_path);
    if (built && attempt->execution->run_count == 0)
        attempt_end(attempt, OUTCOME_DONE, NULL);
    else
        start_batch(attempt, (struct progress){.built = built, .has_program = built});
}

static void on_start(void *context)
{
    struct attempt *attempt = context;
    struct error error;

    if (!check_fit(attempt->jobe, attempt->execution, &error)) {
        attempt_end(attempt, OUTCOME_UNFIT, error.text);
        return;
    }
    attempt->folder = file_make_unique_folder(attempt->execution->folder, "jobe", &error);
    if (attempt->folder)
        start_first_batch(attempt);
    else
        attempt_end(attempt, OUTCOME_FAILED, error.text);
}

struct call *jobe_execute(struct judge *judge, struct execution *execution, outcome_fn *done,
                          void *context)
{
    struct jobe *jobe = (struct jobe *)judge;
    struct attempt *attempt =
        judge_call_new(sizeof *attempt, judge, jobe->setup->loop, done, context);

    attempt->base.clear = attempt_clear;
    attempt->jobe = jobe;
    attempt->execution = execution;
    judge_call_begin(&attempt->base, on_start);
    return &attempt->base.call;
}
