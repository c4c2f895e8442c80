/* An execution goes to the server as one request after another:
 *
 *   write the request -> post it -> read the answer -> hand over the runs that ended -> again
 *
 * The first builds the program, and brings it back if it is needed later. The launcher stops when
 * time or room is short (launcher/room.h), and the next request goes on from there. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "adapters/qingdao/api.h"
#include "adapters/qingdao/assignment.h"
#include "adapters/qingdao/launcher/room.h"
#include "adapters/shared/stream.h"
#include "protocol/base/json.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"
#include "protocol/base/timer.h"

/* The server holds a request in memory several times over, and sets no limit of its own. */
#define LARGEST_INPUT_BYTES (256 * MIB)

/* The server keeps three times a request's longest duration in an int, in milliseconds. */
#define LONGEST_TIME_LIMIT_MS (24 * 60 * 60 * SECOND_MS)

#define LARGEST_ANSWER_BYTES (ROOM_FULL_BYTES / 3 * 4 + QINGDAO_SMALL_ANSWER_BYTES)

struct progress {
    struct call call;
    struct qingdao *server;
    struct execution *execution;
    outcome_fn *done;
    void *context;

    struct timer *start;
    struct assignment *assignment;
    struct call *step;
    FILE *answer;
    size_t runs_handed_over;
    bool has_full_room; /* in the request that is under way */
};

static void start_request(struct progress *progress);

static void progress_free(struct call *call)
{
    struct progress *progress = (struct progress *)call;

    call_cancel(&progress->step);
    timer_free(progress->start);
    if (progress->answer)
        fclose(progress->answer);
    assignment_release(progress->assignment);
    free(progress);
}

static void finish(struct progress *progress, enum outcome outcome, const char *why)
{
    progress->done(progress->context, outcome, why);
    progress_free(&progress->call);
}

static void fail(struct progress *progress, const struct error *error)
{
    progress->server->needs_survey = true;
    finish(progress, OUTCOME_FAILED, error->text);
}

static bool take_build(const struct progress *progress, struct error *error)
{
    const struct assignment *assignment = progress->assignment;
    struct program *program = &progress->execution->program;

    if (!toolchain_judge_build(&assignment->toolchain, &assignment->build, &program->refused,
                               &program->build_log, error))
        return false;
    if (program->refused || !program->build_path)
        return true;

    /* A link appears whole. Without it, the next call compiles again. */
    if (link(assignment->program_path, program->build_path) != 0 && errno != EEXIST)
        log_warning("cannot keep a build as %s: %s", program->build_path, strerror(errno));
    return true;
}

static bool hand_over_runs(struct progress *progress, struct error *error)
{
    struct execution *execution = progress->execution;

    while (progress->runs_handed_over < progress->assignment->runs_done) {
        const struct assigned_run *ended = &progress->assignment->runs[progress->runs_handed_over];
        struct run *run = &execution->runs[progress->runs_handed_over++];

        if (rename(ended->output_path, run->stdout_path) != 0)
            return error_errno(error, "cannot create %s", run->stdout_path);
        run->result = ended->result;
        execution->run_ended(execution, run);
    }
    return true;
}

/* An answer must bring the end nearer, or the requests would never stop. */
static bool take_steps(struct progress *progress, struct error *error)
{
    const struct assignment *assignment = progress->assignment;
    bool has_runs = assignment->runs_done > progress->runs_handed_over;
    bool built_now = assignment->build_messages != NULL;

    if (built_now && !take_build(progress, error))
        return false;
    if (progress->execution->program.refused)
        return true;
    if (built_now && !assignment->has_program && assignment->runs_done < assignment->run_count)
        return error_set(error, "the launcher did not send the program that it built");
    if (!built_now && !has_runs && (progress->has_full_room || !assignment->is_out_of_room))
        return error_set(error, "the launcher achieved nothing; does the server limit files to "
                                "less than twice the expected output?");
    return hand_over_runs(progress, error);
}

static void on_answer_read(void *context, void *chore)
{
    struct progress *progress = context;
    struct assignment *assignment = chore;
    bool is_built = assignment->has_program || assignment->build_messages;

    progress->step = NULL;
    if (!assignment->ok || !take_steps(progress, &assignment->error))
        fail(progress, &assignment->error);
    else if (progress->execution->program.refused ||
             (is_built && assignment->runs_done == assignment->run_count))
        finish(progress, OUTCOME_DONE, NULL);
    else
        start_request(progress);
}

static void on_answer(void *context, const struct http_answer *answer)
{
    struct progress *progress = context;
    struct error error;
    bool ok = stream_close(progress->answer, qingdao_check_status(answer, &error), &error);

    progress->step = NULL;
    progress->answer = NULL;
    if (ok)
        progress->step =
            worker_run(progress->server->loop, &assignment_read_answer,
                       assignment_hold(progress->assignment), on_answer_read, progress);
    else
        fail(progress, &error);
}

static void on_request_written(void *context, void *chore)
{
    struct progress *progress = context;
    struct assignment *assignment = chore;

    progress->step = NULL;
    if (assignment->ok)
        progress->answer = stream_open(assignment->answer_path, "we", &assignment->error);
    if (!progress->answer) {
        fail(progress, &assignment->error);
        return;
    }
    struct http_request request = {.json_path = assignment->request_path,
                                   .sink = stream_to_file,
                                   .sink_context = progress->answer,
                                   .max_answer_bytes = LARGEST_ANSWER_BYTES,
                                   .timeout_ms = assignment->longest_ms};
    progress->step = qingdao_post(progress->server, "/judge", request, on_answer, progress);
}

static void start_request(struct progress *progress)
{
    struct assignment *assignment = progress->assignment;

    text_replace(&assignment->build_messages, NULL);
    progress->has_full_room = assignment->is_out_of_room;
    progress->step = worker_run(progress->server->loop, &assignment_write_request,
                                assignment_hold(assignment), on_request_written, progress);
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

static void start_if_fit(struct progress *progress)
{
    struct assignment *assignment = progress->assignment;
    const char *build_path = progress->execution->program.build_path;

    for (size_t i = 0; i < assignment->run_count; i++) {
        if (!check_run_fits(&assignment->runs[i], &assignment->error)) {
            finish(progress, OUTCOME_UNFIT, assignment->error.text);
            return;
        }
    }
    /* With a link of its own, the call does not mind if the kept build is removed meanwhile. */
    assignment->has_program = build_path && link(build_path, assignment->program_path) == 0;
    if (assignment->has_program && assignment->run_count == 0)
        finish(progress, OUTCOME_DONE, NULL);
    else
        start_request(progress);
}

static void on_start(void *context)
{
    struct progress *progress = context;
    const struct qingdao *server = progress->server;
    struct program *program = &progress->execution->program;
    struct error error;

    /* Of its own, since the chore of a cancelled call may still be writing. */
    char *folder = file_make_unique_folder(progress->execution->folder, "qingdao", &error);
    if (!folder) {
        finish(progress, OUTCOME_FAILED, error.text);
        return;
    }
    progress->assignment = assignment_new(progress->execution, folder, server->launcher);
    free(folder);
    text_replace(&program->compiler,
                 program->language->unofficial
                     ? program->language->tool
                     : json_member_string(server->compilers, program->language->id));
    start_if_fit(progress);
}

struct call *qingdao_execute(struct backend *backend, struct execution *execution, outcome_fn *done,
                             void *context)
{
    struct progress *progress = xcalloc(1, sizeof *progress);

    *progress = (struct progress){.call = {progress_free},
                                  .server = (struct qingdao *)backend,
                                  .execution = execution,
                                  .done = done,
                                  .context = context};
    progress->start = timer_new(progress->server->loop, on_start, progress);
    timer_set(progress->start, 0);
    return &progress->call;
}
