#include "tests/unit/unit.h"

#include "protocol/problem/score.h"

#define MOST_GROUPS 5
#define MOST_TESTS 13 /* in a group */

static const struct test_outcome pass = {.percentage = 100};

static void a_group_is_the_rounded_sum_of_unrounded_shares(void **state)
{
    struct package_group group = {.points = 10, .test_count = 3};
    struct package package = {.groups = &group, .group_count = 1, .test_count = 3};
    struct test_outcome outcomes[] = {pass, pass, pass};

    (void)state;
    assert_true(score_of_test(&group, true, &pass).points == 3.33);
    assert_true(score_of_package(&package, outcomes).points == 10);

    outcomes[1].percentage = 0;
    assert_true(score_of_package(&package, outcomes).points == 6.67);
    assert_string_equal(score_verdict(&package, outcomes), "Partial");
}

static void a_half_rounds_away_from_zero(void **state)
{
    struct package_group group = {.points = 1, .test_count = 8};

    (void)state;
    assert_true(score_of_test(&group, true, &pass).max_points == 0.13);
}

/* Adds a group with random outcomes, and returns its first failure. */
static enum test_reason add_random_group(struct package *package, struct test_outcome *outcomes,
                                         uint64_t *seed)
{
    struct package_group *group = &package->groups[package->group_count++];
    enum test_reason first = REASON_NONE;

    *group = (struct package_group){.first_test = package->test_count};
    group->points = random_below(seed, 4) ? random_below(seed, 1000) : 0;
    group->test_count = 1 + random_below(seed, MOST_TESTS);
    for (size_t i = 0; i < group->test_count; i++) {
        enum test_reason reason = random_below(seed, 20) ? REASON_NONE : 1 + random_below(seed, 5);

        outcomes[package->test_count++] = reason ? outcome_of_failure(reason) : pass;
        first = first ? first : reason;
    }
    return first;
}

static void random_outcomes_earn_exactly_the_groups_without_a_failure(void **state)
{
    uint64_t seed = 1;

    (void)state;
    for (int round = 0; round < 2000; round++) {
        struct package_group groups[MOST_GROUPS];
        struct test_outcome outcomes[MOST_GROUPS * MOST_TESTS];
        struct package package = {.groups = groups};
        enum test_reason first = REASON_NONE;
        int64_t earned = 0;
        int64_t offered = 0;

        for (int i = 0; i <= round % MOST_GROUPS; i++) {
            enum test_reason reason = add_random_group(&package, outcomes, &seed);

            earned += reason ? 0 : groups[i].points;
            offered += groups[i].points;
            first = first ? first : reason;
        }
        struct score score = score_of_package(&package, outcomes);
        assert_true(score.points == (double)earned);
        assert_true(score.max_points == (double)offered);
        assert_string_equal(score_verdict(&package, outcomes), test_reason_verdict(first));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_group_is_the_rounded_sum_of_unrounded_shares),
        cmocka_unit_test(a_half_rounds_away_from_zero),
        cmocka_unit_test(random_outcomes_earn_exactly_the_groups_without_a_failure),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
