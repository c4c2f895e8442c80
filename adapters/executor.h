/* An executor's unit of work: one program and some runs of it. Every path is absolute. No expected
 * output is ever part of it. */
#pragma once

#include "protocol/base/string_list.h"
#include "protocol/problem/language.h"
#include "protocol/problem/run.h"

struct program {
    const struct language *language;
    const struct backend_language *on_backend;
    const char *source_path; /* any bytes; the name is the family's `file_name` */
};

struct run {
    const char *id; /* letters and digits, unique in the execution */
    const char *stdin_path;
    const char *stdout_path; /* the adapter creates it, with all that the run wrote up to its end */
    struct string_list argv; /* without the program */
    struct string_list files; /* the paths that `argv` names */
    struct string_list env;   /* NAME=value */
    struct run_limits limits;

    struct run_result result; /* the adapter's to fill in */
};

struct execution {
    struct program program;
    struct run *runs;
    size_t run_count;   /* at least one */
    const char *folder; /* empty, the adapter's to use, and removed afterwards */

    /* The adapter calls this once for each run, in any order, as soon as its result and its output
     * are complete, so that outputs need not pile up on disk. It does not cancel the call. Runs of
     * a call that does not end in OUTCOME_DONE are thrown away. */
    void (*run_ended)(struct execution *execution, struct run *run);

    /* The adapter's to fill in, as valid UTF-8. The caller frees them, whatever the outcome. */
    bool compile_failed; /* the compiler refused the source or hit a limit, so nothing ran */
    char *compile_log;   /* may be NULL */
    char *compiler;      /* its name and version, for the job's history; may be NULL */
};
