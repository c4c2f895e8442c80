/* An execution goes to the server as one request after another:
 *
 *   write the request -> post it -> read the answer -> hand over the runs that ended -> again
 *
 * The first builds the program, and brings it back if it is needed later. The launcher stops when
 * time or room is short (launcher/room.h), and the next request goes on from there. */
#include <inttypes.h>

#include "adapters/qingdao/api.h"
#include "adapters/qingdao/assignment.h"
#include "adapters/qingdao/launcher/room.h"
#include "adapters/shared/judge_call.h"
#include "adapters/shared/kept_build.h"
#include "adapters/shared/stream.h"
#include "protocol/base/http.h"
#include "protocol/base/json.h"
#include "protocol/base/text.h"

/* The server holds a request in memory several times over, and sets no limit of its own. */
#define LARGEST_INPUT_BYTES (256 * MIB)

/* The server keeps three times a request's longest duration in an int, in milliseconds. */
#define LONGEST_TIME_LIMIT_MS (24 * 60 * 60 * SECOND_MS)

#define LARGEST_ANSWER_BYTES (ROOM_FULL_BYTES / 3 * 4 + QINGDAO_SMALL_ANSWER_BYTES)

struct attempt {
    struct judge_call base;
    struct qingdao *server;
    struct execution *execution;

    struct assignment *assignment;
    FILE *answer;
    size_t runs_handed_over;
    bool has_full_room; /* in the request that is under way */
};

static void start_request(struct attempt *attempt);

static void attempt_clear(void *context)
{
    struct attempt *attempt = context;

    if (attempt->answer)
        fclose(attempt->answer);
    assignment_release(attempt->assignment);
}

static void fail(struct attempt *attempt, const struct error *error)
{
    attempt->server->needs_survey = true;
    judge_call_end(&attempt->base, OUTCOME_FAILED, error->text);
}

static bool take_build(const struct attempt *attempt, struct error *error)
{
    const struct assignment *assignment = attempt->assignment;
    struct program *program = &attempt->execution->program;

    if (!build_end_judge(&assignment->build, &program->refused, &program->build_log, error))
        return false;
    if (!program->refused)
        kept_build_store(program, assignment->program_path);
    return true;
}

static bool hand_over_runs(struct attempt *attempt, struct error *error)
{
    struct execution *execution = attempt->execution;

    while (attempt->runs_handed_over < attempt->assignment->runs_done) {
        const struct assigned_run *ended = &attempt->assignment->runs[attempt->runs_handed_over];
        struct run *run = &execution->runs[attempt->runs_handed_over++];

        if (rename(ended->output_path, run->stdout_path) != 0)
            return error_errno(error, "cannot create %s", run->stdout_path);
        run->result = ended->result;
        execution->run_ended(execution, run);
    }
    return true;
}

/* An answer must bring the end nearer, or the requests would never stop. */
static bool take_steps(struct attempt *attempt, struct error *error)
{
    const struct assignment *assignment = attempt->assignment;
    bool has_runs = assignment->runs_done > attempt->runs_handed_over;
    bool built_now = assignment->build_messages != NULL;

    if (built_now && !take_build(attempt, error))
        return false;
    if (attempt->execution->program.refused)
        return true;
    if (built_now && !assignment->has_program && assignment->runs_done < assignment->run_count)
        return error_set(error, "the launcher did not send the program that it built");
    if (!built_now && !has_runs && (attempt->has_full_room || !assignment->is_out_of_room))
        return error_set(error, "the launcher achieved nothing; does the server limit files to "
                                "less than twice the expected output?");
    return hand_over_runs(attempt, error);
}

static void on_answer_read(void *context, void *payload)
{
    struct attempt *attempt = context;
    struct assignment *assignment = payload;
    bool is_built = assignment->has_program || assignment->build_messages;

    attempt->base.step = NULL;
    if (!assignment->ok || !take_steps(attempt, &assignment->error))
        fail(attempt, &assignment->error);
    else if (attempt->execution->program.refused ||
             (is_built && assignment->runs_done == assignment->run_count))
        judge_call_end(&attempt->base, OUTCOME_DONE, NULL);
    else
        start_request(attempt);
}

static void on_answer(void *context, const struct http_answer *answer)
{
    struct attempt *attempt = context;
    struct error error;
    enum outcome outcome = http_answered(answer, 200)
                               ? OUTCOME_DONE
                               : qingdao_refusal(attempt->server, answer, &error);
    bool ok = stream_close(attempt->answer, outcome == OUTCOME_DONE, &error);

    attempt->base.step = NULL;
    attempt->answer = NULL;
    if (ok)
        attempt->base.step =
            worker_run(attempt->server->loop, &assignment_read_answer,
                       assignment_hold(attempt->assignment), on_answer_read, attempt);
    else if (outcome == OUTCOME_BUSY)
        judge_call_end(&attempt->base, outcome, error.text);
    else
        fail(attempt, &error);
}

static void on_request_written(void *context, void *payload)
{
    struct attempt *attempt = context;
    struct assignment *assignment = payload;

    attempt->base.step = NULL;
    if (assignment->ok)
        attempt->answer = stream_open(assignment->answer_path, "we", &assignment->error);
    if (!attempt->answer) {
        fail(attempt, &assignment->error);
        return;
    }
    struct http_request request = {.json_path = assignment->request_path,
                                   .sink = stream_to_file,
                                   .sink_context = attempt->answer,
                                   .max_answer_bytes = LARGEST_ANSWER_BYTES,
                                   .timeout_ms = QINGDAO_QUEUE_MS + assignment->longest_ms};
    attempt->base.step =
        endpoint_send(&attempt->server->endpoint, "/judge", request, on_answer, attempt);
}

static void start_request(struct attempt *attempt)
{
    struct assignment *assignment = attempt->assignment;

    text_replace(&assignment->build_messages, NULL);
    attempt->has_full_room = assignment->is_out_of_room;
    attempt->base.step = worker_run(attempt->server->loop, &assignment_write_request,
                                    assignment_hold(assignment), on_request_written, attempt);
}

static bool check_run_fits(const struct assigned_run *run, struct error *error)
{
    if (run->limits.time_ms > LONGEST_TIME_LIMIT_MS)
        return error_set(error, "a time limit of %s is too long for QingdaoU",
                         clock_format_duration(run->limits.time_ms).text);
    if (run->limits.output_bytes > RUN_OUTPUT_BYTES)
        return error_set(error, "QingdaoU cannot carry an output of over %" PRId64 " MiB",
                         RUN_OUTPUT_BYTES / MIB);
    if (run->input_bytes > LARGEST_INPUT_BYTES)
        return error_set(error, "QingdaoU cannot take a test of over %" PRId64 " MiB",
                         LARGEST_INPUT_BYTES / MIB);
    return true;
}

static void start_if_fit(struct attempt *attempt)
{
    struct assignment *assignment = attempt->assignment;

    for (size_t i = 0; i < assignment->run_count; i++) {
        if (!check_run_fits(&assignment->runs[i], &assignment->error)) {
            judge_call_end(&attempt->base, OUTCOME_UNFIT, assignment->error.text);
            return;
        }
    }
    assignment->has_program =
        kept_build_borrow(&attempt->execution->program, assignment->program_path);
    if (assignment->has_program && assignment->run_count == 0)
        judge_call_end(&attempt->base, OUTCOME_DONE, NULL);
    else
        start_request(attempt);
}

static void on_start(void *context)
{
    struct attempt *attempt = context;
    const struct qingdao *server = attempt->server;
    struct program *program = &attempt->execution->program;
    struct error error;

    /* Of its own, since the chore of a cancelled call may still be writing. */
    char *folder = file_make_unique_folder(attempt->execution->folder, "qingdao", &error);
    if (!folder) {
        judge_call_end(&attempt->base, OUTCOME_FAILED, error.text);
        return;
    }
    attempt->assignment = assignment_new(attempt->execution, folder, server->launcher);
    free(folder);
    text_replace(&program->compiler,
                 program->language->unofficial
                     ? program->language->tool
                     : json_member_string(server->compilers, program->language->id));
    start_if_fit(attempt);
}

struct call *qingdao_execute(struct judge *judge, struct execution *execution, outcome_fn *done,
                             void *context)
{
    struct qingdao *server = (struct qingdao *)judge;
    struct attempt *attempt = judge_call_new(sizeof *attempt, judge, server->loop, done, context);

    attempt->base.clear = attempt_clear;
    attempt->server = server;
    attempt->execution = execution;
    judge_call_begin(&attempt->base, on_start);
    return &attempt->base.call;
}
