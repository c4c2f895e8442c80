/* How a program is built and run on Judge0, by the commands that Judge0 has for its language.
 *
 * Where Judge0 takes our own scripts, they wrap those commands. That lets a build come back, and
 * lets a run have files and variables and lose its standard error. Elsewhere each run is a plain
 * submission of the source. */
#pragma once

#include "adapters/judge0/parcel.h"

/* What each of our `run` scripts first writes to standard error. */
#define RECIPE_STARTED "started\n"

struct recipe {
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
bool recipe_take_commands(struct recipe *recipe, json_object *commands, struct error *error);

/* Orders a submission that compiles the source and prints the build, packed. It needs scripts. */
void recipe_order_build(const struct recipe *recipe, struct order *order);

/* The compiler's exit code from the output of a compile script that failed, with `*output` moved on
 * to the compiler's messages. 0 if the script did not get as far as to report one. */
int recipe_take_exit_code(const char **output);

/* Orders a run of such a build. With a NULL `build_path` the source is compiled for this run. */
void recipe_order_run(const struct recipe *recipe, const char *build_path, const struct run *run,
                      struct order *order);
