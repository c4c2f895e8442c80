#include "tests/unit/unit.h"

#include "protocol/problem/outcome.h"

static const struct run_limits limits = {.time_ms = 1000, .memory_bytes = MIB};

static const struct comparison right = {.equal = true};
static const struct comparison unfinished = {.note = "short", .note_length = 5};
static const struct comparison stopping = {
    .stops_program = true, .note = "wrong", .note_length = 5};

static void assert_outcome(struct run_result run, const struct comparison *comparison,
                           const char *reason, const char *note)
{
    struct test_outcome outcome = outcome_of_run(&run, &limits, comparison);
    const char *name = test_reason_name(outcome.reason);

    assert_string_equal(name ? name : "", reason);
    assert_string_equal(outcome.note, note);
    assert_int_equal(outcome.note_length, strlen(note));
    assert_int_equal(outcome.percentage, reason[0] ? 0 : 100);
    assert_int_equal(outcome.time_ms, run.time_ms);
    assert_int_equal(outcome.memory_bytes, run.memory_bytes);
}

#define RUN(...) ((struct run_result){.status = __VA_ARGS__})

static void measurements_count_from_one_past_the_limit(void **state)
{
    (void)state;
    assert_outcome(RUN(RUN_EXITED, .time_ms = 1000, .memory_bytes = MIB), &right, "", "");
    assert_outcome(RUN(RUN_EXITED, .time_ms = 1001), &right, "timeLimit", "Time limit exceeded");
    assert_outcome(RUN(RUN_SIGNALLED, .signal = 9, .time_ms = 1001), &unfinished, "timeLimit",
                   "Time limit exceeded");
    assert_outcome(RUN(RUN_OUTPUT_LIMIT, .time_ms = 1001), &unfinished, "timeLimit",
                   "Time limit exceeded");
    assert_outcome(RUN(RUN_EXITED, .exit_code = 1, .time_ms = 1001, .memory_bytes = MIB + 1),
                   &right, "memoryLimit", "Memory limit exceeded");
}

static void a_limit_decides_unless_a_token_would_have_stopped_the_run(void **state)
{
    static const struct {
        enum run_status status;
        const char *reason;
        const char *note;
    } cases[] = {
        {RUN_CPU_LIMIT, "timeLimit", "Time limit exceeded"},
        {RUN_IDLE_LIMIT, "timeLimit", "Time limit exceeded: no processor time for 8.0 s"},
        {RUN_WALL_LIMIT, "timeLimit",
         "Time limit exceeded: the program kept running without finishing"},
        {RUN_OUTPUT_LIMIT, "outputLimit", "Output limit exceeded"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_outcome(RUN(cases[i].status), &right, cases[i].reason, cases[i].note);
        assert_outcome(RUN(cases[i].status), &unfinished, cases[i].reason, cases[i].note);
        assert_outcome(RUN(cases[i].status), &stopping, "wrongAnswer", "wrong");
    }
    assert_outcome(RUN(RUN_EXITED), &unfinished, "wrongAnswer", "short");
}

static void memory_and_crashes_outrank_any_output(void **state)
{
    (void)state;
    assert_outcome(RUN(RUN_MEMORY_LIMIT), &stopping, "memoryLimit", "Memory limit exceeded");
    assert_outcome(RUN(RUN_SIGNALLED, .signal = 11), &stopping, "runtimeError",
                   "Runtime error: segmentation fault (exit code 139)");
    assert_outcome(RUN(RUN_EXITED, .exit_code = 3), &right, "runtimeError",
                   "Runtime error, exit code 3");
}

static void only_known_exit_codes_are_named(void **state)
{
    (void)state;
    assert_outcome(RUN(RUN_EXITED, .exit_code = 134), &right, "runtimeError",
                   "Runtime error: aborted (exit code 134)");
    assert_outcome(RUN(RUN_SIGNALLED, .signal = 5), &right, "runtimeError",
                   "Runtime error, exit code 133");
    assert_outcome(RUN(RUN_SIGNALLED, .signal = 16), &right, "runtimeError",
                   "Runtime error, exit code 144");
    assert_outcome(RUN(RUN_EXITED, .exit_code = -1), &right, "runtimeError",
                   "Runtime error, exit code -1");
}

static void assert_checked(struct run_result run, enum test_reason if_ok, enum test_reason if_wrong)
{
    char comment[] = "why";
    struct test_outcome ok =
        outcome_of_checked_run(&run, &limits, &(struct judgement){true, 60, comment});
    struct test_outcome wrong =
        outcome_of_checked_run(&run, &limits, &(struct judgement){false, 0, comment});

    assert_int_equal(ok.reason, if_ok);
    assert_int_equal(ok.percentage, if_ok == REASON_NONE ? 60 : 0);
    assert_ptr_equal(ok.comment, if_ok == REASON_NONE ? comment : NULL);
    assert_int_equal(wrong.reason, if_wrong);
    assert_ptr_equal(wrong.comment, if_wrong == REASON_WRONG_ANSWER ? comment : NULL);
    assert_int_equal(wrong.time_ms, run.time_ms);
}

static void a_checkers_wrong_outranks_time_and_output_only(void **state)
{
    (void)state;
    assert_checked(RUN(RUN_EXITED), REASON_NONE, REASON_WRONG_ANSWER);
    assert_checked(RUN(RUN_EXITED, .time_ms = 1001), REASON_TIME_LIMIT, REASON_WRONG_ANSWER);
    assert_checked(RUN(RUN_CPU_LIMIT), REASON_TIME_LIMIT, REASON_WRONG_ANSWER);
    assert_checked(RUN(RUN_WALL_LIMIT), REASON_TIME_LIMIT, REASON_WRONG_ANSWER);
    assert_checked(RUN(RUN_OUTPUT_LIMIT), REASON_OUTPUT_LIMIT, REASON_WRONG_ANSWER);
    assert_checked(RUN(RUN_IDLE_LIMIT), REASON_TIME_LIMIT, REASON_TIME_LIMIT);
    assert_checked(RUN(RUN_MEMORY_LIMIT), REASON_MEMORY_LIMIT, REASON_MEMORY_LIMIT);
    assert_checked(RUN(RUN_SIGNALLED, .signal = 13), REASON_RUNTIME_ERROR, REASON_RUNTIME_ERROR);
    assert_checked(RUN(RUN_EXITED, .exit_code = 1, .time_ms = 1001), REASON_TIME_LIMIT,
                   REASON_RUNTIME_ERROR);
}

static enum test_reason interaction(struct run_result run, bool accepted)
{
    return outcome_of_interaction(&run, &limits, &(struct judgement){.accepted = accepted}).reason;
}

static void writing_to_an_interactor_that_has_ended_is_no_crash(void **state)
{
    (void)state;
    assert_int_equal(interaction(RUN(RUN_SIGNALLED, .signal = 13), false), REASON_WRONG_ANSWER);
    assert_int_equal(interaction(RUN(RUN_EXITED, .exit_code = 141), true), REASON_NONE);
    assert_int_equal(interaction(RUN(RUN_SIGNALLED, .signal = 13, .time_ms = 1001), true),
                     REASON_TIME_LIMIT);
    assert_int_equal(interaction(RUN(RUN_SIGNALLED, .signal = 11), false), REASON_RUNTIME_ERROR);
}

static bool is_kill(struct run_result run)
{
    return outcome_is_kill(&run);
}

static void a_kill_is_a_signal_from_outside(void **state)
{
    (void)state;
    assert_true(is_kill(RUN(RUN_SIGNALLED, .signal = 9)));
    assert_true(is_kill(RUN(RUN_EXITED, .exit_code = 143)));
    assert_false(is_kill(RUN(RUN_SIGNALLED, .signal = 11)));
    assert_false(is_kill(RUN(RUN_EXITED, .exit_code = 9)));
    assert_false(is_kill(RUN(RUN_CPU_LIMIT, .signal = 9)));
}

static void random_runs_fare_alike_under_an_ok_and_a_right_output(void **state)
{
    uint64_t seed = 1;

    (void)state;
    for (int round = 0; round < 5000; round++) {
        struct run_result run = {.status = random_below(&seed, RUN_OUTPUT_LIMIT + 1), .signal = 9};

        run.exit_code = (int)random_below(&seed, 2);
        run.time_ms = 900 + random_below(&seed, 300);
        run.memory_bytes = MIB - 2 + random_below(&seed, 4);

        struct test_outcome compared = outcome_of_run(&run, &limits, &right);
        struct test_outcome checked =
            outcome_of_checked_run(&run, &limits, &(struct judgement){true, 100, NULL});
        assert_int_equal(checked.reason, compared.reason);
        assert_string_equal(checked.note, compared.note);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measurements_count_from_one_past_the_limit),
        cmocka_unit_test(a_limit_decides_unless_a_token_would_have_stopped_the_run),
        cmocka_unit_test(memory_and_crashes_outrank_any_output),
        cmocka_unit_test(only_known_exit_codes_are_named),
        cmocka_unit_test(a_checkers_wrong_outranks_time_and_output_only),
        cmocka_unit_test(writing_to_an_interactor_that_has_ended_is_no_crash),
        cmocka_unit_test(a_kill_is_a_signal_from_outside),
        cmocka_unit_test(random_runs_fare_alike_under_an_ok_and_a_right_output),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
