/* The verdict is that of the first lost test, and one loss costs a group all its points. So a test
 * is needless after a loss in its own group, or after any loss if its group has no points.
 *
 * Tests are skipped on a loss that is not yet confirmed. If it is overruled, they are run. */
#include "gateway/evaluate/skipping.h"

/* A checker that has yet to see the output can only make the outcome worse. */
static bool has_failed(const struct test_results *results, size_t test)
{
    const struct plan *plan = results->plan;
    const struct test_row *row = &results->rows[test];
    struct test_record record = results->records[test];
    struct run_limits limits = package_test_limits(plan->package, test, plan->solution.language);

    if (test_results_needs_checking(results) && row->is_due)
        record.judgement = (struct judgement){.accepted = true, .percentage = 100};
    return !row->is_cut_off &&
           standard_io_outcome(plan->package, plan->solution.language, &record, &limits).reason !=
               REASON_NONE;
}

/* One flag for each test, for the caller to free. With no `has_result`, every test has one. */
static bool *find_needless(const struct test_results *results, const bool *has_result)
{
    const struct package *package = results->plan->package;
    bool *needless = xcalloc(package->test_count, sizeof *needless);
    bool has_verdict = false;

    for (size_t i = 0; i < package->group_count; i++) {
        const struct package_group *group = &package->groups[i];
        bool is_settled = has_verdict && group->points == 0;

        for (size_t test = group->first_test; test < group->first_test + group->test_count;
             test++) {
            needless[test] = is_settled;
            if (!is_settled && (!has_result || has_result[test]) && has_failed(results, test))
                is_settled = has_verdict = true;
        }
    }
    return needless;
}

void skipping_apply(struct test_results *results, const bool *has_result, size_t *tests,
                    size_t *count)
{
    bool *needless = find_needless(results, has_result);
    size_t kept = 0;

    for (size_t i = 0; i < *count; i++) {
        struct test_row *row = &results->rows[tests[i]];

        if (needless[tests[i]] && !row->backend) {
            results->records[tests[i]].is_skipped = true;
            row->is_due = false;
        } else {
            tests[kept++] = tests[i];
        }
    }
    *count = kept;
    free(needless);
}

static size_t rank_of(const struct package *package, size_t test)
{
    size_t group = package->tests[test].group;

    return (test - package->groups[group].first_test) * package->group_count + group;
}

static int compare_ranks(const void *a, const void *b, void *package)
{
    size_t first = rank_of(package, *(const size_t *)a);
    size_t second = rank_of(package, *(const size_t *)b);

    return (first > second) - (first < second);
}

void skipping_sort(const struct package *package, size_t *tests, size_t count)
{
    qsort_r(tests, count, sizeof *tests, compare_ranks, (void *)package);
}

bool skipping_undo(struct test_results *results)
{
    bool *needless = find_needless(results, NULL);
    bool has_due = false;

    for (size_t test = 0; test < results->plan->package->test_count; test++) {
        if (results->records[test].is_skipped && !needless[test]) {
            results->records[test].is_skipped = false;
            results->rows[test].is_due = has_due = true;
        }
    }
    free(needless);
    return has_due;
}
