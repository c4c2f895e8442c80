/* What is known so far of a solution's runs. Batches fill it in, and the verdict is read from it.
 */
#pragma once

#include "gateway/evaluate/plan.h"
#include "protocol/problem/standard_io.h"

struct test_row {
    int64_t raw_time_ms; /* as the judge measured it, before any `time_factor` */
    char *output_path;   /* kept for a checker */
    struct file_stamp output_stamp;
    bool retried;
};

struct test_results {
    const struct plan *plan;
    const char *builds_folder; /* the package's, for its checker; may be NULL */
    struct test_record *records;
    struct test_row *rows;

    bool refused; /* the solution did not compile */
    char *build_log;
    char *compiler;
    struct string_list backends; /* that have run it */
    char *broken;                /* what is wrong with the checker or the interactor */
};

/* Empties it, for a new attempt. It must be zeroed before the first. */
void test_results_start(struct test_results *results, const struct plan *plan,
                        const char *builds_folder);
void test_results_clear(struct test_results *results);

bool test_results_is_interactive(const struct test_results *results);
bool test_results_needs_checking(const struct test_results *results);

/* Whether the source and the outputs kept for a checker are as they were. */
bool test_results_has_its_files(const struct test_results *results, struct error *damage);

/* Every test has been run and judged, unless the solution was refused or the checker is broken. */
void test_results_conclude(const struct test_results *results, struct result *result,
                           json_object *facts);
