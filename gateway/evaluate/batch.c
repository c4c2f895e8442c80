/* A batch describes its runs as an execution, and hands that to the adapter. As each run ends, its
 * output is compared on a worker thread and removed, or is kept for the checker.
 *
 * An endless print loop mostly shows in its first tokens, so an output first gets a low limit. The
 * runs that reach it without a wrong token are then done again, a few at a time. With a checker
 * that is left to a later attempt, since each few must be checked before the next are run.
 *
 * If slow tests remain and another slot is free, the call is stopped and they are handed back.
 *
 * When something goes wrong:
 * - A call that fails, or that leaves runs out unasked, fails the batch, and none of its runs
 * counts.
 * - So does a file on this machine that cannot be written or read.
 * - A checker or an interactor that does not build or does not answer is noted as broken. That is
 *   the package's fault, once a probe has shown that the backend works. */
#include "gateway/evaluate/batch.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "protocol/base/file.h"
#include "protocol/base/scratch.h"
#include "protocol/base/shortage.h"
#include "protocol/base/text.h"
#include "protocol/base/timer.h"
#include "protocol/base/worker.h"

/* For queueing and transport, on top of the runs' own limits. */
#define MARGIN_MS (30 * SECOND_MS)
#define LOCK_POLL_MS 25
#define WORTH_SHARING_MS (2 * SECOND_MS) /* of runs that remain, for the price of further calls */
#define QUOTED_CHECKER_BYTES 600
#define COMMENT_BYTES ((size_t)(4 * MIB)) /* of one job, in equal parts for its tests */

/* The low limit is twice the expected output and a test's share of the job's spare bytes. With the
 * runs that are done again, a job has less than 256 MiB of wrong output on disk. */
#define JOB_SPARE_BYTES (60 * MIB)
#define LEAST_SPARE_BYTES (64 * KIB)
#define MOST_SPARE_BYTES (4 * MIB)

struct run_progress {
    struct batch *batch;
    bool has_ended;
    struct call *comparing;
    bool met_low_limit;
};

/* Owns an execution and everything that it points to. */
struct runs {
    struct execution execution;
    struct program interactor;
    size_t *tests; /* for each run, an index into the package's tests */
    struct string_list paths;
};

struct batch {
    struct call call;
    struct test_results *results;
    struct attempt *attempt;
    struct loop *loop;
    bool checks;
    int64_t began;
    double time_factor;

    char *folder;
    struct runs runs;
    struct call *executing;
    struct timer *start;
    int build_lock_fd; /* locked while this batch may be building the package's checker; or -1 */
    int64_t remaining_ms;

    size_t *undecided; /* tests whose runs met the low limit, and are to be done again */
    size_t undecided_count;
    bool reruns;            /* `runs` are some of those */
    struct runs first_runs; /* and these were the batch's own, with what was said of the build */
    int rerun_lock_fd;      /* locked while this batch of the job's has reruns; or -1 */

    batch_has_help_fn *has_help;
    int64_t latest_run_ms;
    size_t *left; /* the tests that were not run because it stopped */
    size_t left_count;

    struct run_progress *progress;
    size_t ended;
    size_t ended_before; /* the current call */
    size_t comparing;
    bool has_stopped;
    bool keeps_outputs;
    struct run *crashed_run; /* of the checker, if its author is to see its standard error */
    struct execution repeat;
    struct error broken;  /* the checker or the interactor; empty if it is not */
    struct error trouble; /* on this machine; empty if there is none */
    batch_done_fn *done;
    void *context;
};

/* What the executor is asked. */

static const char *keep_path(struct runs *runs, char *path)
{
    string_list_add(&runs->paths, path);
    free(path);
    return runs->paths.items[runs->paths.count - 1];
}

static void runs_init(struct runs *runs, const char *folder, size_t count)
{
    *runs =
        (struct runs){.execution = {.runs = xcalloc(count, sizeof(struct run)), .run_count = count},
                      .tests = xcalloc(count, sizeof *runs->tests)};
    runs->execution.folder = keep_path(runs, xasprintf("%s/call", folder));
}

static struct program program_on(const struct backend *backend,
                                 const struct planned_program *planned)
{
    const struct backend_language *on_backend = backend_language(backend, planned->language->id);

    return (struct program){.language = on_backend->language,
                            .on_backend = on_backend,
                            .source_path = planned->source_path};
}

/* Its build is shared by all jobs on the package, and by the like machines of a group. */
static struct program trusted_program(struct runs *runs, const struct test_results *results,
                                      const struct backend *backend)
{
    const struct planned_program *planned = &results->plan->checker;
    struct program program = program_on(backend, planned);

    program.trusted = true;
    if (results->builds_folder && backend_judge(backend)->keeps_builds) {
        const char *judge_id = program.on_backend->judge_id;
        char *key = xasprintf("%s %s %s %s %s", backend_config(backend)->adapter->name,
                              backend_config(backend)->group, planned->language->id,
                              judge_id ? judge_id : "", planned->origin);

        program.build_path = keep_path(
            runs, xasprintf("%s/%s", results->builds_folder, sha256_of(key, strlen(key)).hex));
        free(key);
    }
    return program;
}

/* With an interactor a test need not have its files, and with a checker not the expected output. */
static void add_file(struct run *run, char *path)
{
    string_list_add(&run->argv, path);
    if (file_size(path) >= 0)
        string_list_add(&run->files, path);
    free(path);
}

static void describe_checking(struct run *run, const struct package *package, size_t test,
                              const char *second_argument)
{
    run->id = package->tests[test].name;
    run->limits = CHECKER_LIMITS;
    run->expected_bytes = -1;
    add_file(run, package_test_path(package, test, "in"));
    add_file(run, xstrdup(second_argument));
    add_file(run, package_test_path(package, test, "out"));
    string_list_printf(&run->env, "AJ_TEST=%s", run->id);
    string_list_printf(&run->env, "AJ_GROUP=%lld",
                       (long long)package->groups[package->tests[test].group].number);
}

static void describe_solving(struct runs *runs, struct run *run, const struct test_results *results,
                             size_t test, const char *folder)
{
    const struct package *package = results->plan->package;
    const char *output_path = keep_path(runs, xasprintf("%s/%s.stdout", folder, run->id));

    if (test_results_is_interactive(results)) {
        run->expected_bytes = -1;
        run->interactor = xcalloc(1, sizeof *run->interactor);
        run->interactor->stdout_path = output_path;
        describe_checking(run->interactor, package, test, output_path);
        return;
    }
    char *expected_path = package_test_path(package, test, "out");
    run->stdin_path = keep_path(runs, package_test_path(package, test, "in"));
    run->stdout_path = output_path;
    run->expected_bytes = file_size(expected_path);
    run->is_compared = !test_results_needs_checking(results) && run->expected_bytes >= 0;
    free(expected_path);
}

static void runs_of_solution(struct runs *runs, const struct test_results *results,
                             const struct attempt *attempt, const char *folder, const size_t *tests,
                             size_t count)
{
    const struct plan *plan = results->plan;
    const struct backend *backend = attempt->backend;

    runs_init(runs, folder, count);
    runs->execution.program = program_on(backend, &plan->solution);
    if (backend_judge(backend)->keeps_builds)
        runs->execution.program.build_path = results->build_path;
    runs->execution.program.may_use_precompiled =
        plan->config->judging.retries > 0 && results->start_count == 1 && !results->is_repeat;
    if (test_results_is_interactive(results)) {
        runs->interactor = trusted_program(runs, results, backend);
        runs->execution.interactor = &runs->interactor;
    }
    for (size_t i = 0; i < count; i++) {
        struct run *run = &runs->execution.runs[i];

        runs->tests[i] = tests[i];
        run->id = plan->package->tests[tests[i]].name;
        run->limits = package_test_limits(plan->package, tests[i], plan->solution.language);
        run->limits.time_ms =
            MAX(llround((double)run->limits.time_ms * backend_time_factor(backend)), 1);
        describe_solving(runs, run, results, tests[i], folder);
    }
}

static void lower_output_limits(struct runs *runs, const struct test_results *results)
{
    int64_t share = JOB_SPARE_BYTES / (int64_t)results->plan->package->test_count;
    int64_t spare = MIN(MAX(share, LEAST_SPARE_BYTES), MOST_SPARE_BYTES);

    for (size_t i = 0; i < runs->execution.run_count; i++) {
        struct run *run = &runs->execution.runs[i];

        if (!run->interactor && !results->rows[runs->tests[i]].needs_full_output)
            run->limits.output_bytes =
                MIN(run->limits.output_bytes, 2 * MAX(run->expected_bytes, 0) + spare);
    }
}

static void runs_of_checker(struct runs *runs, const struct test_results *results,
                            const struct attempt *attempt, const char *folder)
{
    const struct package *package = results->plan->package;

    runs_init(runs, folder, package->test_count);
    runs->execution.run_count = 0;
    runs->execution.program = trusted_program(runs, results, attempt->backend);
    for (size_t test = 0; test < package->test_count; test++) {
        if (!results->rows[test].is_unchecked)
            continue;
        struct run *run = &runs->execution.runs[runs->execution.run_count];

        runs->tests[runs->execution.run_count++] = test;
        describe_checking(run, package, test, results->rows[test].output_path);
        run->stdin_path = results->plan->empty_path;
        run->stdout_path = keep_path(runs, xasprintf("%s/%s.answer", folder, run->id));
    }
}

static void run_clear(struct run *run)
{
    string_list_clear(&run->argv);
    string_list_clear(&run->files);
    string_list_clear(&run->env);
    if (run->interactor)
        run_clear(run->interactor);
    free(run->interactor);
}

static void program_clear(struct program *program)
{
    free(program->build_log);
    free(program->compiler);
}

static void runs_clear(struct runs *runs)
{
    for (size_t i = 0; i < runs->execution.run_count; i++)
        run_clear(&runs->execution.runs[i]);
    free(runs->execution.runs);
    program_clear(&runs->execution.program);
    program_clear(&runs->interactor);
    free(runs->tests);
    string_list_clear(&runs->paths);
}

/* A solution's result with its time as on a machine of `time_factor` 1, on the same side of the
 * limit as it was measured. */
static struct run_result scale_to_unit_speed(const struct run *run, double time_factor,
                                             int64_t limit_ms)
{
    struct run_result result = run->result;
    int64_t time_ms = llround((double)result.time_ms / time_factor);

    result.time_ms =
        result.time_ms > run->limits.time_ms ? MAX(time_ms, limit_ms + 1) : MIN(time_ms, limit_ms);
    return result;
}

/* The call, and its answers. */

/* False if another batch has the lock. It lasts until `*fd` is closed. */
static bool try_lock(int *fd, const char *path, const char *suffix)
{
    if (*fd < 0) {
        char *lock_path = xasprintf("%s%s", path, suffix);

        *fd =
            scratch_expose(lock_path) ? open(lock_path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
        free(lock_path);
    }
    return flock(*fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* Jobs that arrive together would each build the checker, so the first builds and the rest wait. */
static bool lock_build(struct batch *batch, const char *build_path)
{
    return !build_path || file_size(build_path) >= 0 ||
           try_lock(&batch->build_lock_fd, build_path, ".lock");
}

static void unlock_build(struct batch *batch)
{
    if (batch->build_lock_fd >= 0)
        close(batch->build_lock_fd);
    batch->build_lock_fd = -1;
}

static void batch_free(struct call *call)
{
    struct batch *batch = (struct batch *)call;

    call_cancel(&batch->executing);
    for (size_t i = 0; batch->progress && i < batch->runs.execution.run_count; i++)
        call_cancel(&batch->progress[i].comparing);
    if (batch->folder)
        worker_remove_tree(batch->loop,
                           batch->keeps_outputs ? batch->runs.execution.folder : batch->folder);
    unlock_build(batch);
    timer_free(batch->start);
    if (batch->rerun_lock_fd >= 0)
        close(batch->rerun_lock_fd);
    runs_clear(&batch->runs);
    runs_clear(&batch->first_runs);
    program_clear(&batch->repeat.program);
    free(batch->undecided);
    free(batch->left);
    free(batch->progress);
    free(batch->folder);
    free(batch);
}

static void end_batch(struct batch *batch, enum outcome outcome, const char *why)
{
    bool is_broken = outcome == OUTCOME_DONE && *batch->broken.text;
    const struct runs *first_runs = batch->reruns ? &batch->first_runs : &batch->runs;

    batch->keeps_outputs =
        outcome == OUTCOME_DONE && !batch->checks && test_results_needs_checking(batch->results);
    if (is_broken)
        text_replace(&batch->results->broken, batch->broken.text);
    batch->done(batch->context, &(struct batch_report){outcome, why, &first_runs->execution.program,
                                                       is_broken, batch->left, batch->left_count});
    batch_free(&batch->call);
}

static void plan_reruns(struct batch *batch)
{
    size_t count = MIN(batch->undecided_count, FULL_OUTPUTS_AT_ONCE);
    char *folder = xasprintf("%s/after-%zu", batch->folder, batch->ended);

    if (batch->reruns)
        runs_clear(&batch->runs);
    else
        batch->first_runs = batch->runs;
    free(batch->progress);
    batch->progress = NULL;
    batch->reruns = true;
    batch->ended_before = batch->ended;
    batch->remaining_ms = BUILD_TIME_MS + MARGIN_MS;
    batch->undecided_count -= count;
    runs_of_solution(&batch->runs, batch->results, batch->attempt, folder,
                     batch->undecided + batch->undecided_count, count);
    timer_set(batch->start, 0);
    free(folder);
}

static void on_crash_repeated(void *context, enum outcome outcome, const char *why)
{
    struct batch *batch = context;
    struct buffer said = {0};
    struct error unread;

    (void)why;
    batch->executing = NULL;
    if (outcome == OUTCOME_DONE &&
        file_read(batch->crashed_run->stdout_path, (size_t)CHECKER_LIMITS.output_bytes, &said,
                  &unread) &&
        !text_is_blank(buffer_text(&said))) {
        size_t length = MIN(said.length, QUOTED_CHECKER_BYTES);
        char *end = text_clean(said.data + said.length - length, length, SIZE_MAX);

        error_set(&batch->broken, "%s; its output and standard error: %s", batch->broken.text, end);
        free(end);
    }
    buffer_clear(&said);
    end_batch(batch, OUTCOME_DONE, NULL);
}

static void ignore_run(struct execution *execution, struct run *run)
{
    (void)execution;
    (void)run;
}

/* Executors throw standard error away, so it takes another run to see it. */
static void repeat_crash(struct batch *batch)
{
    struct judge *judge = backend_judge(batch->attempt->backend);
    struct error ignored;

    batch->repeat = (struct execution){
        .program = trusted_program(&batch->runs, batch->results, batch->attempt->backend),
        .runs = batch->crashed_run,
        .run_count = 1,
        .folder = keep_path(&batch->runs, xasprintf("%s/again", batch->folder)),
        .run_ended = ignore_run};
    batch->crashed_run->joins_stderr = true;
    file_remove(batch->crashed_run->stdout_path);
    if (!file_make_folders(batch->repeat.folder, &ignored)) {
        end_batch(batch, OUTCOME_DONE, NULL);
        return;
    }
    attempt_allow(batch->attempt,
                  BUILD_TIME_MS + MARGIN_MS + run_wall_limit_ms(CHECKER_LIMITS.time_ms));
    batch->executing = judge->calls->execute(judge, &batch->repeat, on_crash_repeated, batch);
}

static void end_after_last_run(struct batch *batch)
{
    if (*batch->trouble.text)
        end_batch(batch, OUTCOME_FAILED, batch->trouble.text);
    else if (batch->crashed_run)
        repeat_crash(batch);
    else if (batch->undecided_count > 0)
        plan_reruns(batch);
    else
        end_batch(batch, OUTCOME_DONE, NULL);
}

struct comparing {
    char *output_path;
    char *expected_path;
    struct comparison comparison;
    bool ok;
    struct error error;
};

static void compare_and_remove(void *payload)
{
    struct comparing *comparing = payload;

    comparing->ok = compare_files(comparing->output_path, comparing->expected_path,
                                  &comparing->comparison, &comparing->error);
    file_remove(comparing->output_path);
}

static void comparing_free(void *payload)
{
    struct comparing *comparing = payload;

    free(comparing->output_path);
    free(comparing->expected_path);
    free(comparing);
}

static void on_compared(void *context, void *payload)
{
    struct run_progress *progress = context;
    const struct comparing *comparing = payload;
    struct batch *batch = progress->batch;
    size_t test = batch->runs.tests[progress - batch->progress];
    struct test_record *record = &batch->results->records[test];

    progress->comparing = NULL;
    record->comparison = comparing->comparison;
    /* The official Runner would have stopped the program at a wrong token, whatever its limit. */
    if (progress->met_low_limit &&
        !(record->run.status == RUN_OUTPUT_LIMIT && record->comparison.stops_program))
        batch->undecided[batch->undecided_count++] = test;
    if (!comparing->ok)
        batch->trouble = comparing->error;
    if (--batch->comparing == 0 && !batch->executing)
        end_after_last_run(batch);
}

static void compare_output(struct batch *batch, size_t index, const char *output_path)
{
    static const struct work_type type = {compare_and_remove, comparing_free};
    struct comparing *comparing = xcalloc(1, sizeof *comparing);
    struct run_progress *progress = &batch->progress[index];

    comparing->output_path = xstrdup(output_path);
    comparing->expected_path =
        package_test_path(batch->results->plan->package, batch->runs.tests[index], "out");
    batch->comparing++;
    progress->comparing = worker_run(batch->loop, &type, comparing, on_compared, progress);
}

static const struct program *checker_of(const struct batch *batch)
{
    return batch->checks ? &batch->runs.execution.program : &batch->runs.interactor;
}

static const char *checker_name(const struct batch *batch)
{
    return batch->checks ? "checker" : "interactor";
}

static void note_broken_checker(struct batch *batch, struct run *run, const char *why)
{
    bool has_crashed = run->result.status == RUN_SIGNALLED || run->result.exit_code != 0;

    error_set(&batch->broken, "the %s is broken on test %s: %s", checker_name(batch), run->id, why);
    if (batch->checks && has_crashed && batch->results->plan->is_for_author)
        batch->crashed_run = run;
}

static void take_judgement(struct batch *batch, size_t test, struct run *run)
{
    struct judgement *judgement = &batch->results->records[test].judgement;
    struct error error;

    free(judgement->comment);
    *judgement = (struct judgement){0};
    bool answered = checker_read_answer(&run->result, run->stdout_path, judgement, &error);
    if (!answered && error.cause)
        batch->trouble = error;
    else if (!answered && !*batch->broken.text)
        note_broken_checker(batch, run, error.text);

    char *whole = judgement->comment;
    if (whole)
        judgement->comment = text_clean(whole, strlen(whole),
                                        COMMENT_BYTES / batch->results->plan->package->test_count);
    free(whole);
}

/* A judge may hold a run to the limit by limiting the size of its files. */
static bool met_low_limit(const struct run *run)
{
    return run->limits.output_bytes < RUN_OUTPUT_BYTES &&
           (run->result.status == RUN_OUTPUT_LIMIT || run->result.signal == SIGXFSZ ||
            file_size(run->stdout_path) >= run->limits.output_bytes);
}

static void take_solution_run(struct batch *batch, size_t index, const struct run *run)
{
    struct test_results *results = batch->results;
    const struct plan *plan = results->plan;
    size_t test = batch->runs.tests[index];
    struct test_row *row = &results->rows[test];
    int64_t limit_ms = package_test_limits(plan->package, test, plan->solution.language).time_ms;

    row->backend = test_results_add_backend(results, backend_config(batch->attempt->backend)->name);
    results->has_compiled = true;
    row->began = batch->began;
    row->ended = clock_steady_ms();
    row->is_vouched = false;
    row->raw_time_ms = run->result.time_ms;
    results->records[test].run = scale_to_unit_speed(run, batch->time_factor, limit_ms);
    row->was_stretched =
        results->records[test].run.time_ms <= limit_ms &&
        run->result.time_ms >
            llround((double)limit_ms * backend_config(batch->attempt->backend)->time_factor) + 1;
    if (run->interactor) {
        take_judgement(batch, test, run->interactor);
    } else if (test_results_needs_checking(results)) {
        text_replace(&row->output_path, run->stdout_path);
        row->is_cut_off = met_low_limit(run);
        row->output_stamp = file_stamp_take(run->stdout_path);
    } else {
        batch->progress[index].met_low_limit = !batch->reruns && met_low_limit(run);
        compare_output(batch, index, run->stdout_path);
    }
}

static void on_run_ended(struct execution *execution, struct run *run)
{
    struct batch *batch = CONTAINER_OF(execution, struct batch, runs.execution);
    size_t index = (size_t)(run - execution->runs);

    assert(!batch->progress[index].has_ended);
    batch->progress[index] = (struct run_progress){.batch = batch, .has_ended = true};
    batch->ended++;
    batch->latest_run_ms = run->result.time_ms;
    unlock_build(batch);
    batch->remaining_ms -= run_wall_limit_ms(run->limits.time_ms);
    attempt_allow(batch->attempt, batch->remaining_ms);
    if (batch->checks)
        take_judgement(batch, batch->runs.tests[index], run);
    else
        take_solution_run(batch, index, run);
}

/* Slow tests tend to stand together, so the latest is taken to be like those that remain. */
static bool should_stop(struct execution *execution)
{
    struct batch *batch = CONTAINER_OF(execution, struct batch, runs.execution);
    int64_t remaining = (int64_t)(execution->run_count - batch->ended);

    batch->has_stopped = remaining > 1 && remaining * batch->latest_run_ms >= WORTH_SHARING_MS &&
                         batch->has_help(batch->context);
    return batch->has_stopped;
}

static void list_left_tests(struct batch *batch)
{
    batch->has_stopped = false;
    batch->left = xcalloc(batch->runs.execution.run_count, sizeof *batch->left);
    for (size_t i = 0; i < batch->runs.execution.run_count; i++)
        if (!batch->progress[i].has_ended)
            batch->left[batch->left_count++] = batch->runs.tests[i];
}

static void on_executed(void *context, enum outcome outcome, const char *why)
{
    struct batch *batch = context;
    const struct execution *execution = &batch->runs.execution;
    const struct program *checker = checker_of(batch);
    size_t due = execution->program.refused || checker->refused ? 0 : execution->run_count;

    batch->executing = NULL;
    attempt_hold(batch->attempt);
    if (batch->has_stopped) {
        list_left_tests(batch);
        due -= batch->left_count;
    }
    if (checker->refused)
        error_set(&batch->broken, "the %s does not compile: %s", checker_name(batch),
                  checker->build_log ? checker->build_log : "no message");
    if (outcome != OUTCOME_DONE)
        end_batch(batch, outcome, why);
    else if (batch->reruns && execution->program.refused)
        end_batch(batch, OUTCOME_FAILED, "it refused a source that it had compiled");
    else if (batch->ended - batch->ended_before != due)
        end_batch(batch, OUTCOME_FAILED, "it did not carry out the runs that it was asked for");
    else if (batch->comparing == 0)
        end_after_last_run(batch);
}

static void execute(void *context)
{
    struct batch *batch = context;
    struct execution *execution = &batch->runs.execution;
    struct judge *judge = backend_judge(batch->attempt->backend);

    if (!batch->folder || !file_make_folders(execution->folder, &batch->trouble)) {
        shortage_note_now();
        end_after_last_run(batch);
        return;
    }
    if (!lock_build(batch, checker_of(batch)->build_path) ||
        (batch->reruns &&
         !try_lock(&batch->rerun_lock_fd, batch->results->plan->folder, "/reruns"))) {
        timer_set(batch->start, LOCK_POLL_MS);
        return;
    }
    batch->progress = xcalloc(execution->run_count, sizeof *batch->progress);
    for (size_t i = 0; i < execution->run_count; i++) {
        struct attempt *attempt = batch->attempt;
        int64_t limit_ms = execution->runs[i].limits.time_ms;

        batch->remaining_ms += run_wall_limit_ms(limit_ms);
        attempt->all_runs_ms += run_stop_time_ms(limit_ms);
        attempt->longest_run_ms = MAX(attempt->longest_run_ms, run_stop_time_ms(limit_ms));
    }
    attempt_allow(batch->attempt, batch->remaining_ms);
    execution->run_ended = on_run_ended;
    batch->executing = judge->calls->execute(judge, execution, on_executed, batch);
}

static struct batch *batch_new(struct test_results *results, struct attempt *attempt,
                               batch_done_fn *done, void *context)
{
    struct batch *batch = xcalloc(1, sizeof *batch);

    *batch =
        (struct batch){.call = {batch_free},
                       .results = results,
                       .attempt = attempt,
                       .loop = backend_context(attempt->backend)->loop,
                       .began = clock_steady_ms(),
                       .time_factor = backend_time_factor(attempt->backend),
                       .remaining_ms = BUILD_TIME_MS + MARGIN_MS,
                       .start = timer_new(backend_context(attempt->backend)->loop, execute, batch),
                       .build_lock_fd = -1,
                       .rerun_lock_fd = -1,
                       .done = done,
                       .context = context};
    batch->folder = file_make_unique_folder(results->plan->folder, "batch", &batch->trouble);
    timer_set(batch->start, 0);
    return batch;
}

struct call *batch_solve(struct test_results *results, struct attempt *attempt, const size_t *tests,
                         size_t count, batch_has_help_fn *has_help, batch_done_fn *done,
                         void *context)
{
    struct batch *batch = batch_new(results, attempt, done, context);

    batch->has_help = has_help;
    batch->undecided = xcalloc(count, sizeof *batch->undecided);
    if (batch->folder)
        runs_of_solution(&batch->runs, results, attempt, batch->folder, tests, count);
    batch->runs.execution.should_stop = should_stop;
    lower_output_limits(&batch->runs, results);
    return &batch->call;
}

struct call *batch_check(struct test_results *results, struct attempt *attempt, batch_done_fn *done,
                         void *context)
{
    struct batch *batch = batch_new(results, attempt, done, context);

    batch->checks = true;
    text_replace(&results->broken, NULL);
    if (batch->folder)
        runs_of_checker(&batch->runs, results, attempt, batch->folder);
    return &batch->call;
}

void batch_end_attempt(void *context, const struct batch_report *report)
{
    if (report->is_doubtful)
        attempt_doubt(context);
    attempt_end(context, report->outcome, report->why);
}
