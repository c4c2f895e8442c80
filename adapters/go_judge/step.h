/* The two kinds of request in an execution, a build and a run, and what their results mean. */
#pragma once

#include "adapters/go_judge/shelf.h"
#include "adapters/shared/toolchain.h"

/* A program of the execution. */
struct staged_program {
    struct program *program; /* NULL where there is no interactor */
    struct toolchain toolchain;
    char *built_path;
    bool built;
};

/* What the steps of an execution share. */
struct stage {
    const struct go_judge *service;
    struct shelf *shelf;
    struct staged_program solution, interactor;
};

/* The bodies for POST /run. They put the files that they name on the shelf. */
NEVER_NULL json_object *step_build_request(const struct stage *stage,
                                           const struct staged_program *staged);
NEVER_NULL json_object *step_run_request(const struct stage *stage, const struct run *run);

/* These read the answer's array into the program or the run, and say what is to be downloaded. The
 * id is borrowed from `results`. It is NULL for nothing. */
enum outcome step_read_build(const struct stage *stage, struct staged_program *staged,
                             json_object *results, struct shelf_product *product,
                             struct error *error);
enum outcome step_read_run(const struct stage *stage, struct run *run, json_object *results,
                           struct shelf_product *product, struct error *error);

/* Whether a run went over its memory limit and was not killed. A cgroup is charged for the files
 * that it is the first to read, and gives those up, so the run may be within its limit next time.
 */
bool step_outlived_memory_limit(const struct run *run, json_object *results);
