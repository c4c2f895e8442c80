#include "gateway/evaluate/test_results.h"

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
    free(results->broken);
    string_list_clear(&results->backends);
    *results = (struct test_results){0};
}

void test_results_start(struct test_results *results, const struct plan *plan,
                        const char *builds_folder)
{
    test_results_clear(results);
    results->plan = plan;
    results->builds_folder = builds_folder;
    results->records = xcalloc(plan->package->test_count, sizeof *results->records);
    results->rows = xcalloc(plan->package->test_count, sizeof *results->rows);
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

        if (row->output_path && !file_stamp_check(&row->output_stamp, row->output_path, damage))
            return false;
    }
    return file_stamp_check(&plan->solution.stamp, plan->solution.source_path, damage);
}

static void note_facts(const struct test_results *results, json_object *facts)
{
    const struct package *package = results->plan->package;
    json_object *times = json_new_object();
    struct string_list retried = {0};

    for (size_t i = 0; !results->refused && i < package->test_count; i++) {
        json_set_int(times, package->tests[i].name, results->rows[i].raw_time_ms);
        if (results->rows[i].retried)
            string_list_add(&retried, package->tests[i].name);
    }
    json_set_string(facts, "compiler", results->compiler);
    json_set(facts, "backends", json_new_strings(&results->backends));
    json_set(facts, "timesMs", times);
    json_set(facts, "retried", retried.count ? json_new_strings(&retried) : NULL);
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
