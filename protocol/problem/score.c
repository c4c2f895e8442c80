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

static bool has_passed(const struct test_outcome *outcome)
{
    return outcome->reason == REASON_NONE && !outcome->is_skipped;
}

struct score score_of_test(const struct package_group *group, bool group_passed,
                           const struct test_outcome *outcome)
{
    return (struct score){.points = group_passed ? rounded(earnings(group, outcome)) : 0,
                          .max_points = rounded(worth_of_test(group)),
                          .passed = has_passed(outcome)};
}

static struct score score_of_group(const struct package_group *group,
                                   const struct test_outcome *outcomes)
{
    double sum = 0;

    for (size_t i = group->first_test; i < group->first_test + group->test_count; i++) {
        if (!has_passed(&outcomes[i]))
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

static const char *status_of(struct score score)
{
    return score.passed ? "OK" : "ERROR";
}

static json_object *describe_limits(struct run_limits limits)
{
    json_object *object = json_new_object();

    json_set_int(object, "timeMs", limits.time_ms);
    json_set_int(object, "memoryBytes", limits.memory_bytes);
    return object;
}

static json_object *describe_compilation(struct compilation compilation)
{
    json_object *object = json_new_object();

    json_set_string(object, "status", compilation.status);
    json_set_string(object, "log", compilation.log);
    return object;
}

static json_object *describe_group(const struct package_group *group, struct score score)
{
    json_object *row = json_new_object();

    json_set_int(row, "group", group->number);
    json_set_number(row, "points", score.points);
    json_set_number(row, "maxPoints", score.max_points);
    json_set_string(row, "status", status_of(score));
    return row;
}

static json_object *describe_note(const struct test_outcome *outcome)
{
    if (outcome->comment)
        return json_new_string(outcome->comment);
    return allocated(json_object_new_string_len(outcome->note, (int)outcome->note_length));
}

static json_object *describe_test(const char *name, const struct package_group *group,
                                  const struct test_outcome *outcome, struct score score)
{
    json_object *row = json_new_object();

    json_set_string(row, "no", name);
    json_set_int(row, "group", group->number);
    json_set_string(row, "status", outcome->is_skipped ? "SKIPPED" : status_of(score));
    if (!outcome->is_skipped)
        json_set_int(row, "timeMs", outcome->time_ms);
    if (outcome->memory_bytes > 0)
        json_set_int(row, "memoryBytes", outcome->memory_bytes);
    json_set_number(row, "score", score.points);
    json_set_number(row, "maxScore", score.max_points);
    json_set(row, "note", describe_note(outcome));
    json_set_string(row, "reason", test_reason_name(outcome->reason));
    return row;
}

static void add_tables(json_object *details, const struct package *package,
                       const struct test_outcome *outcomes)
{
    json_object *groups = json_new_array();
    json_object *tests = json_new_array();

    for (size_t i = 0; i < package->group_count; i++) {
        const struct package_group *group = &package->groups[i];
        struct score score = score_of_group(group, outcomes);

        json_append(groups, describe_group(group, score));
        for (size_t t = group->first_test; t < group->first_test + group->test_count; t++)
            json_append(tests, describe_test(package->tests[t].name, group, &outcomes[t],
                                             score_of_test(group, score.passed, &outcomes[t])));
    }
    json_set(details, "groups", groups);
    json_set(details, "tests", tests);
}

void details_conclude(const struct package *package, const struct language *language,
                      struct compilation compilation, const struct test_outcome *outcomes,
                      struct result *result)
{
    json_object *details = json_new_object();
    struct score total = score_of_package(package, outcomes);

    json_set_string(details, "type", language ? STANDARD_IO_TYPE : OUTPUT_ONLY_TYPE);
    json_set(details, "limits", describe_limits(package_language_limits(package, language)));
    json_set_number(details, "score", total.points);
    json_set_number(details, "maxScore", total.max_points);
    json_set(details, "compilation", describe_compilation(compilation));
    add_tables(details, package, outcomes);

    result_clear(result);
    result->verdict = xstrdup(score_verdict(package, outcomes));
    result->score = total.points;
    result->max_score = total.max_points;
    result->details = xstrdup(json_print(details));
    json_object_put(details);
}
