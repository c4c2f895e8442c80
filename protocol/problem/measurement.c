/* Like the official Runner's, a row has no memory. A limit derived from one judge's figure would
 * fail right solutions on a judge that counts memory in another way. */
#include "protocol/problem/measurement.h"

#include <string.h>
#include <sys/param.h>

static int compare_groups(const void *a, const void *b)
{
    int64_t first = ((const struct package_group *)a)->number;
    int64_t second = ((const struct package_group *)b)->number;

    return (first > second) - (first < second);
}

/* `tests` is the table of `details`. */
static json_object *describe_group(const struct package_group *group, const char *language,
                                   json_object *tests)
{
    json_object *row = json_new_object();
    int64_t slowest_ms = 0;

    for (size_t i = group->first_test; i < group->first_test + group->test_count; i++) {
        int64_t time_ms;

        if (json_member_int(json_object_array_get_idx(tests, i), "timeMs", &time_ms))
            slowest_ms = MAX(slowest_ms, time_ms);
    }
    json_set_int(row, "group", group->number);
    json_set_string(row, "language", language);
    json_set_int(row, "timeMs", slowest_ms);
    return row;
}

static void add_rows(json_object *rows, const struct package *package, const char *language,
                     json_object *tests)
{
    struct package_group *groups = xcalloc(package->group_count, sizeof *groups);

    memcpy(groups, package->groups, package->group_count * sizeof *groups);
    qsort(groups, package->group_count, sizeof *groups, compare_groups);
    for (size_t i = 0; i < package->group_count; i++)
        json_append(rows, describe_group(&groups[i], language, tests));
    free(groups);
}

bool measurement_add(json_object *rows, const struct package *package, size_t model,
                     const struct result *result, struct error *error)
{
    const struct package_program *program = &package->models[model];
    const char *name = package_program_name(package, program);

    if (result->failure_reason)
        return error_set(error, "the model solution %s could not be run: %s", name,
                         result->failure_reason);
    if (result->score < result->max_score)
        return error_set(error,
                         "the model solution %s scored %g of %g (%s), and must score in full", name,
                         result->score, result->max_score, result->verdict);

    json_object *details = json_parse_stored(result->details, json_type_object);
    json_object *tests = json_member(details, "tests", json_type_array);
    bool ok = tests || error_set(error, "the model solution %s has no times", name);
    /* A row with a language sets the limits of that language alone. */
    if (ok)
        add_rows(rows, package, package->model_count > 1 ? program->language : NULL, tests);
    json_object_put(details);
    return ok;
}

char *measurement_print(json_object *rows)
{
    return xasprintf("{\"measured\":%s}", json_print(rows));
}
