#include "gateway/evaluate/test_results.h"

#include <inttypes.h>

#include "protocol/base/text.h"
#include "protocol/base/worker.h"

#define MAX_EARLIER_RUNS 500

void test_results_clear(struct test_results *results)
{
    for (size_t i = 0; results->plan && i < results->plan->package->test_count; i++) {
        free(results->records[i].judgement.comment);
        free(results->rows[i].output_path);
    }
    free(results->records);
    free(results->rows);
    free(results->build_log);
    free(results->compiler);
    free(results->build_path);
    free(results->built_for);
    json_object_put(results->earlier_runs);
    free(results->broken);
    string_list_clear(&results->backends);
    *results = (struct test_results){0};
}

void test_results_start(struct test_results *results, const struct plan *plan,
                        const char *builds_folder)
{
    bool has_compiled = results->has_compiled;
    int start_count = results->start_count;

    test_results_clear(results);
    results->start_count = start_count + 1;
    results->has_compiled = has_compiled;
    results->plan = plan;
    results->builds_folder = builds_folder;
    results->records = xcalloc(plan->package->test_count, sizeof *results->records);
    results->rows = xcalloc(plan->package->test_count, sizeof *results->rows);
    for (size_t i = 0; i < plan->package->test_count; i++)
        results->rows[i].is_due = true;
}

const char *test_results_add_backend(struct test_results *results, const char *backend)
{
    size_t i = 0;

    while (i < results->backends.count && !text_equal(results->backends.items[i], backend))
        i++;
    if (i == results->backends.count)
        string_list_add(&results->backends, backend);
    return results->backends.items[i];
}

void test_results_end_attempt(struct test_results *results)
{
    for (size_t i = 0; i < results->plan->package->test_count; i++) {
        results->rows[i].is_unchecked = results->rows[i].is_due && !results->rows[i].is_cut_off;
        results->rows[i].is_due = false;
    }
    results->is_repeat = true;
}

void test_results_end_checking(struct test_results *results, struct loop *loop)
{
    for (size_t i = 0; i < results->plan->package->test_count; i++) {
        struct test_row *row = &results->rows[i];

        if (row->is_unchecked && row->needs_full_output)
            worker_remove_tree(loop, row->output_path);
        row->is_unchecked = false;
    }
}

bool test_results_repeat_cut_off(struct test_results *results)
{
    size_t count = 0;

    for (size_t i = 0; i < results->plan->package->test_count && count < FULL_OUTPUTS_AT_ONCE;
         i++) {
        struct test_row *row = &results->rows[i];

        if (row->is_cut_off) {
            row->is_due = row->needs_full_output = true;
            count++;
        }
    }
    return count > 0;
}

bool test_results_has_unchecked(const struct test_results *results)
{
    for (size_t i = 0;
         test_results_needs_checking(results) && i < results->plan->package->test_count; i++)
        if (results->rows[i].is_unchecked)
            return true;
    return false;
}

struct test_outcome test_results_outcome(const struct test_results *results, size_t test)
{
    const struct plan *plan = results->plan;
    struct run_limits limits = package_test_limits(plan->package, test, plan->solution.language);

    return standard_io_outcome(plan->package, plan->solution.language, &results->records[test],
                               &limits);
}

void test_results_repeat(struct test_results *results, size_t test, const char *why)
{
    struct test_row *row = &results->rows[test];

    row->is_due = row->retried = true;
    if (!results->earlier_runs)
        results->earlier_runs = json_new_array();
    if (json_object_array_length(results->earlier_runs) == MAX_EARLIER_RUNS)
        return;
    json_object *run = json_new_object();

    json_set_string(run, "test", results->plan->package->tests[test].name);
    json_set_string(run, "backend", row->backend);
    json_set_string(run, "verdict",
                    test_reason_verdict(test_results_outcome(results, test).reason));
    json_set_int(run, "timeMs", row->raw_time_ms);
    json_set_string(run, "repeated", why);
    json_append(results->earlier_runs, run);
}

bool test_results_is_interactive(const struct test_results *results)
{
    return results->plan->package->interactor.source_path != NULL;
}

bool test_results_needs_checking(const struct test_results *results)
{
    return results->plan->package->checker.source_path && !results->refused;
}

bool test_results_has_its_files(const struct test_results *results, struct error *damage)
{
    const struct plan *plan = results->plan;

    for (size_t i = 0; test_results_needs_checking(results) && i < plan->package->test_count; i++) {
        const struct test_row *row = &results->rows[i];

        if (row->is_unchecked && !file_stamp_check(&row->output_stamp, row->output_path, damage))
            return false;
    }
    return file_stamp_check(&plan->solution.stamp, plan->solution.source_path, damage);
}

/* Of the groups that have limits of their own, by number. NULL if none has. */
static json_object *describe_group_limits(const struct test_results *results)
{
    const struct package *package = results->plan->package;
    const struct language *language = results->plan->solution.language;
    struct run_limits usual = package_language_limits(package, language);
    json_object *by_group = NULL;

    for (size_t i = 0; i < package->group_count; i++) {
        const struct package_group *group = &package->groups[i];
        struct run_limits limits =
            group->test_count ? package_test_limits(package, group->first_test, language) : usual;

        if (limits.time_ms == usual.time_ms && limits.memory_bytes == usual.memory_bytes)
            continue;
        json_object *described = json_new_object();
        char *number = xasprintf("%" PRId64, (int64_t)group->number);

        json_set_int(described, "timeMs", limits.time_ms);
        json_set_int(described, "memoryBytes", limits.memory_bytes);
        if (!by_group)
            by_group = json_new_object();
        json_set(by_group, number, described);
        free(number);
    }
    return by_group;
}

/* The tests that were run again, and ended in another way than at first. */
static int64_t count_overruled(const struct test_results *results)
{
    const struct package *package = results->plan->package;
    json_object *first_verdicts = json_new_object();
    int64_t count = 0;

    for (size_t i = results->earlier_runs ? json_object_array_length(results->earlier_runs) : 0;
         i > 0; i--) {
        json_object *run = json_object_array_get_idx(results->earlier_runs, i - 1);

        json_set_string(first_verdicts, json_member_string(run, "test"),
                        json_member_string(run, "verdict"));
    }
    for (size_t i = 0; !results->refused && i < package->test_count; i++) {
        const char *first = json_member_string(first_verdicts, package->tests[i].name);

        count += first &&
                 !text_equal(first, test_reason_verdict(test_results_outcome(results, i).reason));
    }
    json_object_put(first_verdicts);
    return count;
}

static void note_facts(const struct test_results *results, json_object *facts)
{
    const struct package *package = results->plan->package;
    json_object *times = json_new_object();
    struct string_list retried = {0};
    int64_t overruled = count_overruled(results);

    for (size_t i = 0; !results->refused && i < package->test_count; i++) {
        if (!results->records[i].is_skipped)
            json_set_int(times, package->tests[i].name, results->rows[i].raw_time_ms);
        if (results->rows[i].retried)
            string_list_add(&retried, package->tests[i].name);
    }
    json_set_string(facts, "compiler", results->compiler);
    json_set(facts, "backends", json_new_strings(&results->backends));
    json_set(facts, "timesMs", times);
    json_set(facts, "retried", retried.count ? json_new_strings(&retried) : NULL);
    json_set(facts, "earlierRuns", json_object_get(results->earlier_runs));
    json_set(facts, "groupLimits", describe_group_limits(results));
    if (overruled)
        json_set_int(facts, "overruled", overruled);
    string_list_clear(&retried);
}

void test_results_conclude(const struct test_results *results, struct result *result,
                           json_object *facts)
{
    const struct package *package = results->plan->package;
    const struct language *language = results->plan->solution.language;

    if (results->broken) {
        result_fail(result, "%s", results->broken);
        return;
    }
    if (results->refused)
        standard_io_compile_error(package, language, results->build_log, result);
    else
        standard_io_score(package, language, results->build_log, results->records, result);
    note_facts(results, facts);
}
