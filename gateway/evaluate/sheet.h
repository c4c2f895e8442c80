/* What is known so far of a solution's runs. Shifts write on it, and the verdict is read from it.
 */
#pragma once

#include "gateway/evaluate/plan.h"
#include "protocol/problem/standard_io.h"

struct sheet_row {
    int64_t raw_time_ms; /* as the judge measured it, before any `time_factor` */
    char *output_path;   /* kept for a checker */
    bool retried;
};

struct sheet {
    const struct plan *plan;
    const char *builds_folder; /* the package's, for its checker; may be NULL */
    struct test_record *records;
    struct sheet_row *rows;

    bool refused; /* the solution did not compile */
    char *build_log;
    char *compiler;
    struct string_list backends; /* that have run it */
    char *broken;                /* what is wrong with the checker or the interactor */
};

/* Empties it, for a new attempt. It must be zeroed before the first. */
void sheet_start(struct sheet *sheet, const struct plan *plan, const char *builds_folder);
void sheet_clear(struct sheet *sheet);

bool sheet_is_interactive(const struct sheet *sheet);
bool sheet_needs_checking(const struct sheet *sheet);

/* Whether the source and the outputs kept for a checker are still there. A compiler or a checker
 * that misses one would blame the participant. */
bool sheet_has_its_files(const struct sheet *sheet);

/* Every test has been run and judged, unless the solution was refused or the checker is broken. */
void sheet_conclude(const struct sheet *sheet, struct result *result, json_object *facts);
