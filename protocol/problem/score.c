/* The operations on doubles come in the official Runner's order, since another order can round to
 * another hundredth. */
#include "protocol/problem/score.h"

#include <math.h>

static double rounded(double points)
{
    return round(points * 100) / 100;
}

static double worth_of_test(const struct package_group *group)
{
    return (double)group->points / (double)group->test_count;
}

static double earnings(const struct package_group *group, const struct test_outcome *outcome)
{
    return worth_of_test(group) * outcome->percentage / 100;
}

struct score score_of_test(const struct package_group *group, bool group_passed,
                           const struct test_outcome *outcome)
{
    return (struct score){.points = group_passed ? rounded(earnings(group, outcome)) : 0,
                          .max_points = rounded(worth_of_test(group)),
                          .passed = outcome->reason == REASON_NONE};
}

struct score score_of_group(const struct package_group *group, const struct test_outcome *outcomes)
{
    double sum = 0;

    for (size_t i = group->first_test; i < group->first_test + group->test_count; i++) {
        if (outcomes[i].reason != REASON_NONE)
            return (struct score){.max_points = (double)group->points};
        sum += earnings(group, &outcomes[i]);
    }
    return (struct score){rounded(sum), (double)group->points, .passed = true};
}

struct score score_of_package(const struct package *package, const struct test_outcome *outcomes)
{
    struct score total = {.passed = true};

    for (size_t i = 0; i < package->group_count; i++) {
        struct score group = score_of_group(&package->groups[i], outcomes);

        total.points += group.points;
        total.max_points += group.max_points;
        total.passed = total.passed && group.passed;
    }
    total.points = rounded(total.points);
    return total;
}

const char *score_verdict(const struct package *package, const struct test_outcome *outcomes)
{
    for (size_t i = 0; i < package->test_count; i++)
        if (outcomes[i].reason != REASON_NONE)
            return test_reason_verdict(outcomes[i].reason);

    struct score total = score_of_package(package, outcomes);
    return total.points < total.max_points ? "Partial" : test_reason_verdict(REASON_NONE);
}
