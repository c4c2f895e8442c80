/* The two kinds of request in an execution, a build and a run, and what their results mean. */
#pragma once

#include "adapters/go_judge/file_set.h"
#include "adapters/shared/toolchain.h"

/* A program of the execution. */
struct go_judge_program {
    struct program *program; /* NULL where there is no interactor */
    struct toolchain toolchain;
    char *built_path;
    bool built;
};

/* What the steps of an execution share. */
struct go_judge_steps {
    const struct go_judge *service;
    struct go_judge_file_set *files;
    struct go_judge_program solution, interactor;
};

/* The bodies for POST /run. They put the files that they name in the file set. */
NEVER_NULL json_object *step_build_request(const struct go_judge_steps *steps,
                                           const struct go_judge_program *staged);
NEVER_NULL json_object *step_run_request(const struct go_judge_steps *steps, const struct run *run);

/* These read the answer's array into the program or the run, and say what is to be downloaded. The
 * id is borrowed from `results`. It is NULL for nothing. */
enum outcome step_read_build(const struct go_judge_steps *steps, struct go_judge_program *staged,
                             json_object *results, struct go_judge_product *product,
                             struct error *error);
enum outcome step_read_run(const struct go_judge_steps *steps, struct run *run,
                           json_object *results, struct go_judge_product *product,
                           struct error *error);

/* Whether a run went over its memory limit and was not killed. A cgroup is charged for the files
 * that it is the first to read, and gives those up, so the run may be within its limit next time.
 */
bool step_outlived_memory_limit(const struct run *run, json_object *results);
