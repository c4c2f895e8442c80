/* How a program is built and run on Judge0, by the commands that Judge0 has for its language.
 *
 * Where Judge0 takes our own scripts, they wrap those commands. That lets a build come back, and
 * lets a run have files and variables and lose its standard error. Elsewhere each run is a plain
 * submission of the source. */
#pragma once

#include "adapters/judge0/submission.h"

/* What each of our `run` scripts first writes to standard error. */
#define JUDGE0_SCRIPT_STARTED "started\n"

struct judge0_toolchain {
    const struct program *program;
    int64_t language_id;
    int64_t scripts_id; /* 0 if there are to be none */
    bool is_static;

    /* From the answer to GET /languages/ID, which owns them. */
    json_object *commands;
    const char *name, *source_file, *run_command;
    const char *older_standard;  /* the flag, if the compiler lacks the language's own; or NULL */
    const char *compile_command; /* may be NULL */
};

/* Takes `commands` over, even if it fails. */
bool judge0_take_commands(struct judge0_toolchain *toolchain, json_object *commands,
                          struct error *error);

/* Asks for a submission that compiles the source and prints the build, packed. It needs scripts. */
void judge0_request_build(const struct judge0_toolchain *toolchain, struct judge0_request *request);

/* The compiler's exit code from the output of a compile script that failed, with `*output` moved on
 * to the compiler's messages. 0 if the script did not get as far as to report one. */
int judge0_take_exit_code(const char **output);

/* Asks for a run of such a build. With a NULL `build_path` the source is compiled for this run. */
void judge0_request_run(const struct judge0_toolchain *toolchain, const char *build_path,
                        const struct run *run, struct judge0_request *request);
