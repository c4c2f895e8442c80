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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measurements_count_from_one_past_the_limit),
        cmocka_unit_test(a_limit_decides_unless_a_token_would_have_stopped_the_run),
        cmocka_unit_test(memory_and_crashes_outrank_any_output),
        cmocka_unit_test(only_known_exit_codes_are_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
