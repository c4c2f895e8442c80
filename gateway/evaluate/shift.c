#include "gateway/evaluate/shift.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "gateway/evaluate/comparing.h"
#include "gateway/evaluate/runs.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

/* For queueing and transport, on top of the runs' own limits. */
#define MARGIN_MS (30 * SECOND_MS)
#define TURN_POLL_MS 25
#define COMMENT_BYTES ((size_t)(4 * MIB)) /* of one job, in equal parts for its tests */

struct run_progress {
    struct shift *shift;
    size_t place; /* in the order in which the runs ended, from 1; 0 until it has */
    struct call *comparing;
};

struct shift {
    struct call call;
    struct sheet *sheet;
    struct attempt *attempt;
    struct loop *loop;
    bool checks;

    char *folder;
    struct runs runs;
    struct call *executing;
    struct timer *start;
    int turn_fd; /* locked while this shift may be building the package's checker; or -1 */
    int64_t remaining_ms;

    struct run_progress *progress;
    size_t ended;
    size_t comparing;
    size_t last_right; /* places; a backend that breaks half way shows in crashes after the last */
    size_t last_crash;
    bool keeps_outputs;
    struct error broken;  /* the checker or the interactor; empty if it is not */
    struct error trouble; /* on this machine; empty if there is none */
    shift_done_fn *done;
    void *context;
};

/* Jobs that arrive together would each build the checker, so the first builds and the rest wait. */
static bool take_turn(struct shift *shift, const char *build_path)
{
    if (!build_path || file_size(build_path) >= 0)
        return true;
    if (shift->turn_fd < 0) {
        char *lock_path = xasprintf("%s.lock", build_path);

        shift->turn_fd = open(lock_path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
        free(lock_path);
    }
    return flock(shift->turn_fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

static void end_turn(struct shift *shift)
{
    if (shift->turn_fd >= 0)
        close(shift->turn_fd);
    shift->turn_fd = -1;
}

static void shift_free(struct call *call)
{
    struct shift *shift = (struct shift *)call;

    call_cancel(&shift->executing);
    for (size_t i = 0; shift->progress && i < shift->runs.execution.run_count; i++)
        call_cancel(&shift->progress[i].comparing);
    if (shift->folder)
        worker_remove_tree(shift->loop,
                           shift->keeps_outputs ? shift->runs.execution.folder : shift->folder);
    end_turn(shift);
    timer_free(shift->start);
    runs_clear(&shift->runs);
    free(shift->progress);
    free(shift->folder);
    free(shift);
}

static void finish(struct shift *shift, enum outcome outcome, const char *why)
{
    bool is_broken = outcome == OUTCOME_DONE && *shift->broken.text;
    bool proven = shift->last_right > shift->last_crash && !is_broken;

    shift->keeps_outputs =
        outcome == OUTCOME_DONE && !shift->checks && sheet_needs_checking(shift->sheet);
    if (is_broken)
        text_replace(&shift->sheet->broken, shift->broken.text);
    shift->done(shift->context,
                &(struct shift_report){outcome, why, &shift->runs.execution.program, proven});
    shift_free(&shift->call);
}

static void conclude(struct shift *shift)
{
    if (*shift->trouble.text)
        finish(shift, OUTCOME_FAILED, shift->trouble.text);
    else
        finish(shift, OUTCOME_DONE, NULL);
}

static bool ended_well(const struct run_result *result)
{
    return result->status == RUN_EXITED && result->exit_code == 0;
}

static void on_compared(void *context, const struct comparison *comparison, const char *trouble)
{
    struct run_progress *progress = context;
    struct shift *shift = progress->shift;
    struct test_record *record =
        &shift->sheet->records[shift->runs.tests[progress - shift->progress]];

    progress->comparing = NULL;
    record->comparison = *comparison;
    if (ended_well(&record->run) && comparison->equal)
        shift->last_right = MAX(shift->last_right, progress->place);
    if (trouble)
        error_set(&shift->trouble, "%s", trouble);
    if (--shift->comparing == 0 && !shift->executing)
        conclude(shift);
}

static const struct program *judge_of(const struct shift *shift)
{
    return shift->checks ? &shift->runs.execution.program : &shift->runs.interactor;
}

static const char *judge_name(const struct shift *shift)
{
    return shift->checks ? "checker" : "interactor";
}

static void take_judgement(struct shift *shift, size_t test, const struct run *run)
{
    struct judgement *judgement = &shift->sheet->records[test].judgement;
    struct error error;

    free(judgement->comment);
    *judgement = (struct judgement){0};
    bool answered = checker_read_answer(&run->result, run->stdout_path, judgement, &error);
    if (answered && (shift->checks || judgement->accepted))
        shift->last_right = shift->ended;
    else if (!answered && error.cause)
        shift->trouble = error;
    else if (!answered && !*shift->broken.text)
        error_set(&shift->broken, "the %s is broken on test %s: %s", judge_name(shift), run->id,
                  error.text);

    char *whole = judgement->comment;
    if (whole)
        judgement->comment = text_clean(whole, strlen(whole),
                                        COMMENT_BYTES / shift->sheet->plan->package->test_count);
    free(whole);
}

static void take_solution_run(struct shift *shift, size_t index, const struct run *run)
{
    struct sheet *sheet = shift->sheet;
    const struct plan *plan = sheet->plan;
    size_t test = shift->runs.tests[index];
    int64_t limit_ms = package_test_limits(plan->package, test, plan->solution.language).time_ms;

    sheet->rows[test].raw_time_ms = run->result.time_ms;
    sheet->records[test].run =
        runs_even_out(run, shift->attempt->member->config->time_factor, limit_ms);
    if (run->result.status == RUN_SIGNALLED ||
        (run->result.status == RUN_EXITED && run->result.exit_code != 0))
        shift->last_crash = shift->ended;
    if (run->interactor) {
        take_judgement(shift, test, run->interactor);
    } else if (sheet_needs_checking(sheet)) {
        text_replace(&sheet->rows[test].output_path, run->stdout_path);
    } else {
        shift->comparing++;
        shift->progress[index].comparing =
            comparing_start(shift->loop, run->stdout_path, plan->package, test, on_compared,
                            &shift->progress[index]);
    }
}

static void on_run_ended(struct execution *execution, struct run *run)
{
    struct shift *shift = CONTAINER_OF(execution, struct shift, runs.execution);
    size_t index = (size_t)(run - execution->runs);

    assert(!shift->progress[index].place);
    shift->progress[index] = (struct run_progress){.shift = shift, .place = ++shift->ended};
    end_turn(shift);
    shift->remaining_ms -= run_wall_limit_ms(run->limits.time_ms);
    attempt_allow(shift->attempt, shift->remaining_ms);
    if (shift->checks)
        take_judgement(shift, shift->runs.tests[index], run);
    else
        take_solution_run(shift, index, run);
}

static void on_executed(void *context, enum outcome outcome, const char *why)
{
    struct shift *shift = context;
    const struct execution *execution = &shift->runs.execution;
    const struct program *judge = judge_of(shift);
    size_t due = execution->program.refused || judge->refused ? 0 : execution->run_count;

    shift->executing = NULL;
    attempt_hold(shift->attempt);
    if (judge->refused)
        error_set(&shift->broken, "the %s does not compile: %s", judge_name(shift),
                  judge->build_log ? judge->build_log : "no message");
    if (outcome != OUTCOME_DONE)
        finish(shift, outcome, why);
    else if (shift->ended != due)
        finish(shift, OUTCOME_FAILED, "it did not carry out the runs that it was asked for");
    else if (shift->comparing == 0)
        conclude(shift);
}

static void execute(void *context)
{
    struct shift *shift = context;
    struct execution *execution = &shift->runs.execution;
    struct judge *backend = shift->attempt->member->backend;

    if (!shift->folder || !file_make_folders(execution->folder, &shift->trouble)) {
        conclude(shift);
        return;
    }
    if (!take_turn(shift, judge_of(shift)->build_path)) {
        timer_set(shift->start, TURN_POLL_MS);
        return;
    }
    shift->progress = xcalloc(execution->run_count, sizeof *shift->progress);
    for (size_t i = 0; i < execution->run_count; i++)
        shift->remaining_ms += run_wall_limit_ms(execution->runs[i].limits.time_ms);
    attempt_allow(shift->attempt, shift->remaining_ms);
    execution->run_ended = on_run_ended;
    shift->executing = backend->calls->execute(backend, execution, on_executed, shift);
}

static struct shift *shift_new(struct sheet *sheet, struct attempt *attempt, shift_done_fn *done,
                               void *context)
{
    struct shift *shift = xcalloc(1, sizeof *shift);

    *shift = (struct shift){.call = {shift_free},
                            .sheet = sheet,
                            .attempt = attempt,
                            .loop = attempt->member->setup->loop,
                            .remaining_ms = BUILD_TIME_MS + MARGIN_MS,
                            .start = timer_new(attempt->member->setup->loop, execute, shift),
                            .turn_fd = -1,
                            .done = done,
                            .context = context};
    shift->folder = file_make_unique_folder(sheet->plan->folder, "shift", &shift->trouble);
    timer_set(shift->start, 0);
    return shift;
}

struct call *shift_solve(struct sheet *sheet, struct attempt *attempt, const char *build_path,
                         const size_t *tests, size_t count, shift_done_fn *done, void *context)
{
    struct shift *shift = shift_new(sheet, attempt, done, context);

    if (shift->folder)
        runs_of_solution(&shift->runs, sheet, attempt, shift->folder, build_path, tests, count);
    return &shift->call;
}

struct call *shift_check(struct sheet *sheet, struct attempt *attempt, shift_done_fn *done,
                         void *context)
{
    struct shift *shift = shift_new(sheet, attempt, done, context);

    shift->checks = true;
    text_replace(&sheet->broken, NULL);
    if (shift->folder)
        runs_of_checker(&shift->runs, sheet, attempt, shift->folder);
    return &shift->call;
}

void shift_end_attempt(void *context, const struct shift_report *report)
{
    if (!report->proven)
        attempt_doubt(context);
    attempt_end(context, report->outcome, report->why);
}
