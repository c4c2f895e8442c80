/* An executor's unit of work: one program and some runs of it. Every path is absolute. An expected
 * output is only ever among the `files` of a trusted program. */
#pragma once

#include "protocol/base/string_list.h"
#include "protocol/problem/language.h"
#include "protocol/problem/run.h"

struct program {
    const struct language *language;
    const struct backend_language *on_backend;
    const char *source_path; /* any bytes; the name is the family's `file_name` */

    /* For a backend that `keeps_builds`: where the built program stays between calls. If the file
     * is there, an earlier call of this adapter on a like machine made it, and nothing is compiled.
     * Otherwise the adapter puts it there whole, at once. NULL if no later call can want it. */
    const char *build_path;

    /* A checker or an interactor. Its limits only guard against a broken one and decide no verdict,
     * so they may be lowered to what the judge takes. */
    bool trusted;

    /* A refusal of it would be confirmed by a build without this, so the judge may use a header
     * that was compiled beforehand. A damaged one then costs only time. */
    bool may_use_precompiled;

    /* The adapter's to fill in, as valid UTF-8. The caller frees them, whatever the outcome. */
    bool refused;    /* the compiler refused the source or hit a limit, so nothing ran */
    char *build_log; /* may be NULL */
    char *compiler;  /* its name and version, for the job's history; may be NULL */
};

/* A run is stopped at run_stop_time_ms(), not at its time limit: a narrow miss must be told from an
 * endless loop, and a checker must see all the output of a slow program that is right. */
struct run {
    const char *id; /* letters and digits, unique in the execution */
    const char *stdin_path;
    const char *stdout_path; /* the adapter creates it, with all that the run wrote up to its end */
    struct string_list argv; /* without the program */
    struct string_list files; /* those of `argv` that are files to read; their base names differ */
    struct string_list env;   /* NAME=value */
    struct run_limits limits;
    int64_t expected_bytes; /* the size of a right output, or -1 if none is known */

    /* The output is only compared with the expected one by tokens, so the adapter may leave in
     * `stdout_path` any that compare_files() cannot tell from it. */
    bool is_compared;

    bool joins_stderr; /* to its standard output; only ever for a checker that has crashed */

    /* With an interactor, its run: each one's standard output is the other's standard input, and
     * neither has a `stdin_path`. The solution has no `stdout_path` and sees nothing of this run.
     * The interactor's is the second of its `argv`, a file that it writes its answer to. */
    struct run *interactor;

    struct run_result result; /* the adapter's to fill in */
};

struct execution {
    struct program program;
    struct program *interactor; /* only for a backend that `joins_programs`; else NULL */
    struct run *runs;
    size_t run_count;   /* 0, to build only, just for a backend that `keeps_builds` */
    const char *folder; /* empty, the adapter's to use, and removed afterwards */

    /* The adapter calls this once for each run that it does, in any order, as soon as its result
     * and its output are complete, so that outputs need not pile up on disk. It does not cancel the
     * call. Runs of a call that does not end in OUTCOME_DONE are thrown away. */
    void (*run_ended)(struct execution *execution, struct run *run);

    /* An adapter may ask this between two runs, while none is under way. If it is true, other slots
     * want the rest, and the call ends in OUTCOME_DONE without them. May be NULL. */
    bool (*should_stop)(struct execution *execution);
};
