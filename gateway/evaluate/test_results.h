/* What is known so far of a solution's runs. Batches fill it in, and the verdict is read from it.
 */
#pragma once

#include "gateway/evaluate/plan.h"
#include "protocol/problem/standard_io.h"

/* Of a test's latest run. */
struct test_row {
    bool is_due;       /* it has to be run, for the first time or again */
    bool is_unchecked; /* it waits for the checker */
    bool is_cut_off;   /* at a low limit on output, so a checker cannot judge it */
    bool needs_full_output;
    bool was_stretched; /* it is within its limit only because the machine was taken to be slow */
    bool is_vouched;
    const char *backend; /* one of `backends` */
    int64_t began;       /* steady time of its batch, and of its own end */
    int64_t ended;
    int64_t raw_time_ms; /* as the judge measured it, before any `time_factor` */
    char *output_path;   /* kept for a checker */
    struct file_stamp output_stamp;
    bool retried;
};

#define FULL_OUTPUTS_AT_ONCE ((size_t)3) /* of one job, on disk */

struct test_results {
    const struct plan *plan;
    const char *builds_folder; /* the package's, for its checker; may be NULL */
    struct test_record *records;
    struct test_row *rows;

    bool refused;        /* the solution did not compile */
    struct loss refusal; /* the times of the batch that said so */
    char *build_log;
    char *compiler;
    char *build_path;            /* of the solution, if the judges keep builds; may be NULL */
    char *built_for;             /* the adapter and the group */
    bool is_repeat;              /* every test has been run before */
    int start_count;             /* of attempts that began afresh, this one included */
    bool has_compiled;           /* somewhere, in this attempt or an earlier one */
    json_object *earlier_runs;   /* those that were run again, for the job's history */
    struct string_list backends; /* that have run it */
    char *broken;                /* what is wrong with the checker or the interactor */
};

/* Empties it but for `start_count` and `has_compiled`, for a new attempt. It must be zeroed before
 * the first. */
void test_results_start(struct test_results *results, const struct plan *plan,
                        const char *builds_folder);
void test_results_clear(struct test_results *results);

/* Notes that a backend has run the solution. The name lasts as long as the results. */
const char *test_results_add_backend(struct test_results *results, const char *backend);

/* The attempt has given its result, so no test is due any longer. */
void test_results_end_attempt(struct test_results *results);

/* The checker has judged the outputs that waited for it, so the large ones are removed. */
void test_results_end_checking(struct test_results *results, struct loop *loop);

/* Makes a few of the tests that were cut off due, with the full limit. False if there are none. */
bool test_results_repeat_cut_off(struct test_results *results);

bool test_results_has_unchecked(const struct test_results *results);
struct test_outcome test_results_outcome(const struct test_results *results, size_t test);

/* Makes a test due, and files its run with the reason. */
void test_results_repeat(struct test_results *results, size_t test, const char *why);

bool test_results_is_interactive(const struct test_results *results);
bool test_results_needs_checking(const struct test_results *results);

/* Whether the source and the outputs kept for a checker are as they were. */
bool test_results_has_its_files(const struct test_results *results, struct error *damage);

/* Every test has been run and judged, unless the solution was refused or the checker is broken. */
void test_results_conclude(const struct test_results *results, struct result *result,
                           json_object *facts);
