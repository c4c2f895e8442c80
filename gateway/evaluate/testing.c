#include "gateway/evaluate/testing.h"

#include <assert.h>
#include <unistd.h>

#include "protocol/base/file.h"
#include "protocol/base/worker.h"
#include "protocol/problem/standard_io.h"

#define MARGIN_MS \
    (30 * SECOND_MS) /* for queueing and transport, on top of the runs' own limits \
                      */

struct test_progress {
    bool ended;
    struct call *comparing;
};

struct testing {
    struct call call;
    const struct plan *plan;
    struct attempt *attempt;
    struct loop *loop;
    struct result *result;
    json_object *facts;

    char *folder;
    struct string_list paths; /* owns those in the execution */
    struct execution execution;
    struct call *executing;
    struct timer *early_end; /* only if it could not start */
    int64_t remaining_ms;

    struct test_progress *progress;
    struct test_record *records;
    size_t ended;
    size_t compared;
    struct error trouble; /* on this machine; empty if there is none */
};

struct comparing {
    size_t test;
    char *output_path;
    char *expected_path;
    struct comparison comparison;
    bool ok;
    struct error error;
};

static void testing_free(struct call *call)
{
    struct testing *testing = (struct testing *)call;

    call_cancel(&testing->executing);
    for (size_t i = 0; i < testing->execution.run_count; i++)
        call_cancel(&testing->progress[i].comparing);
    if (testing->folder)
        worker_remove_tree(testing->loop, testing->folder);
    timer_free(testing->early_end);
    string_list_clear(&testing->paths);
    free(testing->execution.runs);
    free(testing->execution.program.build_log);
    free(testing->execution.program.compiler);
    free(testing->progress);
    free(testing->records);
    free(testing->folder);
    free(testing);
}

static void finish(struct testing *testing, enum outcome outcome, const char *why)
{
    attempt_end(testing->attempt, outcome, why);
    testing_free(&testing->call);
}

static void fail_on_trouble(void *context)
{
    struct testing *testing = context;

    finish(testing, OUTCOME_FAILED, testing->trouble.text);
}

static bool any_run_was_right(const struct testing *testing)
{
    for (size_t i = 0; i < testing->compared; i++) {
        const struct test_record *record = &testing->records[i];

        if (record->run.status == RUN_EXITED && !record->run.exit_code && record->comparison.equal)
            return true;
    }
    return false;
}

static void note_facts(const struct testing *testing)
{
    json_object *times = json_new_object();

    for (size_t i = 0; i < testing->compared; i++)
        json_set_int(times, testing->execution.runs[i].id, testing->records[i].run.time_ms);
    json_set_string(testing->facts, "compiler", testing->execution.program.compiler);
    json_set(testing->facts, "timesMs", times);
}

static void score(struct testing *testing)
{
    const struct plan *plan = testing->plan;
    const char *build_log = testing->execution.program.build_log;

    if (*testing->trouble.text) {
        fail_on_trouble(testing);
        return;
    }
    if (testing->execution.program.refused)
        standard_io_compile_error(plan->package, plan->language, build_log, testing->result);
    else
        standard_io_score(plan->package, plan->language, build_log, testing->records,
                          testing->result);
    note_facts(testing);
    /* One right answer shows that the backend works. Without one, a probe has to. */
    if (testing->execution.program.refused || !any_run_was_right(testing))
        attempt_doubt(testing->attempt);
    finish(testing, OUTCOME_DONE, NULL);
}

static void compare(void *chore)
{
    struct comparing *comparing = chore;

    comparing->ok = compare_files(comparing->output_path, comparing->expected_path,
                                  &comparing->comparison, &comparing->error);
    unlink(comparing->output_path);
}

static void release_comparing(void *chore)
{
    struct comparing *comparing = chore;

    free(comparing->output_path);
    free(comparing->expected_path);
    free(comparing);
}

static void on_compared(void *context, void *chore)
{
    struct testing *testing = context;
    struct comparing *comparing = chore;

    testing->progress[comparing->test].comparing = NULL;
    testing->records[comparing->test].comparison = comparing->comparison;
    if (!comparing->ok)
        testing->trouble = comparing->error;
    if (++testing->compared == testing->ended && !testing->executing)
        score(testing);
}

static void on_run_ended(struct execution *execution, struct run *run)
{
    static const struct chore_type type = {compare, release_comparing};
    struct testing *testing = CONTAINER_OF(execution, struct testing, execution);
    size_t test = (size_t)(run - execution->runs);
    struct comparing *comparing = xcalloc(1, sizeof *comparing);

    assert(!testing->progress[test].ended);
    testing->progress[test].ended = true;
    testing->ended++;
    testing->records[test].run = run->result;
    testing->remaining_ms -= run_wall_limit_ms(run->limits.time_ms);
    attempt_allow(testing->attempt, testing->remaining_ms);

    comparing->test = test;
    comparing->output_path = xstrdup(run->stdout_path);
    comparing->expected_path = package_test_path(testing->plan->package, test, "out");
    testing->progress[test].comparing =
        worker_run(testing->loop, &type, comparing, on_compared, testing);
}

static void on_executed(void *context, enum outcome outcome, const char *why)
{
    struct testing *testing = context;
    size_t due = testing->execution.program.refused ? 0 : testing->execution.run_count;

    testing->executing = NULL;
    attempt_hold(testing->attempt);
    if (outcome != OUTCOME_DONE)
        finish(testing, outcome, why);
    else if (testing->ended != due)
        finish(testing, OUTCOME_FAILED, "it did not carry out the runs that it was asked for");
    else if (testing->compared == due)
        score(testing);
}

static const char *last_path(const struct testing *testing)
{
    return testing->paths.items[testing->paths.count - 1];
}

static void describe_run(struct testing *testing, size_t test)
{
    const struct plan *plan = testing->plan;
    struct run *run = &testing->execution.runs[test];
    char *input_path = package_test_path(plan->package, test, "in");

    run->id = plan->package->tests[test].name;
    run->limits = package_test_limits(plan->package, test, plan->language);
    string_list_add(&testing->paths, input_path);
    run->stdin_path = last_path(testing);
    string_list_printf(&testing->paths, "%s/%s.stdout", testing->folder, run->id);
    run->stdout_path = last_path(testing);
    testing->remaining_ms += run_wall_limit_ms(run->limits.time_ms);
    free(input_path);
}

static bool describe_execution(struct testing *testing)
{
    const struct plan *plan = testing->plan;
    size_t count = plan->package->test_count;

    testing->folder = file_make_unique_folder(plan->folder, "attempt", &testing->trouble);
    if (!testing->folder)
        return false;
    string_list_printf(&testing->paths, "%s/call", testing->folder);
    testing->execution = (struct execution){
        .program = {.language = plan->language,
                    .on_backend = testing->attempt->language->config,
                    .source_path = plan->source_path},
        .runs = xcalloc(count, sizeof(struct run)),
        .run_count = count,
        .folder = last_path(testing),
        .run_ended = on_run_ended,
    };
    testing->progress = xcalloc(count, sizeof *testing->progress);
    testing->records = xcalloc(count, sizeof *testing->records);
    for (size_t test = 0; test < count; test++)
        describe_run(testing, test);
    return file_make_folders(testing->execution.folder, &testing->trouble);
}

struct call *testing_start(const struct plan *plan, struct attempt *attempt, struct result *result,
                           json_object *facts)
{
    struct testing *testing = xcalloc(1, sizeof *testing);
    struct backend *backend = attempt->member->backend;

    *testing = (struct testing){.call = {testing_free},
                                .plan = plan,
                                .attempt = attempt,
                                .loop = attempt->member->setup->loop,
                                .result = result,
                                .facts = facts,
                                .remaining_ms = BUILD_TIME_MS + MARGIN_MS};
    if (describe_execution(testing)) {
        attempt_allow(attempt, testing->remaining_ms);
        testing->executing =
            backend->calls->execute(backend, &testing->execution, on_executed, testing);
    } else {
        testing->early_end = timer_new(testing->loop, fail_on_trouble, testing);
        timer_set(testing->early_end, 0);
    }
    return &testing->call;
}
