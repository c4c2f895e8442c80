#include "tests/unit/problem/scratch.h"

#include "protocol/problem/checker.h"

static const struct run_result clean_exit = {.status = RUN_EXITED};

static bool read_answer(const char *folder, struct run_result run, const char *answer,
                        struct judgement *judgement, struct error *error)
{
    char *path = xasprintf("%s/answer", folder);

    scratch_write(folder, "answer", answer);
    bool ok = checker_read_answer(&run, path, judgement, error);
    free(path);
    return ok;
}

static void assert_says(const char *folder, const char *answer, bool accepted, int percentage,
                        const char *comment)
{
    struct judgement judgement;
    struct error error;

    if (!read_answer(folder, clean_exit, answer, &judgement, &error))
        fail_msg("%s", error.text);
    assert_int_equal(judgement.accepted, accepted);
    assert_int_equal(judgement.percentage, percentage);
    if (comment)
        assert_string_equal(judgement.comment, comment);
    else
        assert_null(judgement.comment);
    free(judgement.comment);
}

static void assert_broken(const char *folder, struct run_result run, const char *answer,
                          const char *reason)
{
    struct judgement judgement;
    struct error error;

    assert_false(read_answer(folder, run, answer, &judgement, &error));
    assert_contains(error.text, reason);
}

static void only_the_first_line_is_needed(void **state)
{
    assert_says(*state, "OK", true, 100, NULL);
    assert_says(*state, "WRONG\n", false, 0, NULL);
    assert_says(*state, "OK\n\n+007\nmore", true, 7, NULL);
    assert_says(*state, "OK\n\xFF\n\n5", true, 100, "\xEF\xBF\xBD");
}

static void random_answers_are_read_through_any_padding(void **state)
{
    static const char *const pads[] = {"", " ", "\t\r", "\xC2\xA0", "\xE3\x80\x80 "};
    uint64_t seed = 1;

    for (int round = 0; round < 300; round++) {
        bool accepted = random_below(&seed, 2);
        int percentage = (int)random_below(&seed, 101);
        const char *before = pads[random_below(&seed, COUNT_OF(pads))];
        const char *after = pads[random_below(&seed, COUNT_OF(pads))];
        char *answer = xasprintf("%s%s%s\n%sa  ż%s\n%s%d%s", before, accepted ? "OK" : "WRONG",
                                 after, before, after, before, percentage, after);

        assert_says(*state, answer, accepted, accepted ? percentage : 0, "a  ż");
        free(answer);
    }
}

static void a_comment_may_fill_the_answer(void **state)
{
    char *full = xasprintf("OK\n%0*d", (int)CHECKER_LIMITS.output_bytes - 3, 0);
    char *overfull = xasprintf("%s\n", full);

    assert_says(*state, full, true, 100, full + 3);
    assert_broken(*state, clean_exit, overfull, "65536");
    free(full);
    free(overfull);
}

static void anything_else_is_a_broken_checker(void **state)
{
    static const char *const words[] = {"", "ok", "\nOK", "OK 100", "\xEF\xBB\xBFOK"};
    static const char *const shares[] = {"WRONG\n\n101", "OK\n\n-1",  "OK\n\n50.5",
                                         "OK\n\n+",      "OK\n\n5 0", "OK\n\n18446744073709551617"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        assert_broken(*state, clean_exit, words[i], "must be OK or WRONG");
    for (size_t i = 0; i < COUNT_OF(shares); i++)
        assert_broken(*state, clean_exit, shares[i], "from 0 to 100");
    assert_broken(*state, (struct run_result){.exit_code = 1}, "WRONG", "exit code 1");
    assert_broken(*state, (struct run_result){.status = RUN_WALL_LIMIT}, "OK", "Time limit");
    assert_broken(*state, (struct run_result){.memory_bytes = GIB}, "OK", "Memory limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(only_the_first_line_is_needed),
        scratch_test(random_answers_are_read_through_any_padding),
        scratch_test(a_comment_may_fill_the_answer),
        scratch_test(anything_else_is_a_broken_checker),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
