/* How an executor builds and starts a program on a judge's machine.
 *
 * In a folder that holds the source as `source_name`, `build` leaves `program_name`. That one file
 * is the whole build: in any folder that holds it, `start` and then a run's arguments start it. */
#pragma once

#include "adapters/executor.h"
#include "protocol/base/json.h"

struct toolchain {
    char *source_name;        /* without a folder */
    char *shown_path;         /* what a participant's log calls the source */
    const char *program_name; /* without a folder; for Python it is the source itself */
    struct string_list build; /* argv; the first is to be looked up on PATH */
    struct string_list start; /* the same, unless it has a slash */
    bool reads_memory_limit;  /* from $AJ_MEMORY_MIB */
    int processes;            /* and threads, that a build or a run must be allowed */
};

/* An unofficial language must have its two lines. Nothing is borrowed from it, since a reload can
 * free it while a worker thread still has the toolchain. */
void toolchain_init(struct toolchain *toolchain, const struct language *language);
void toolchain_clear(struct toolchain *toolchain);

/* Has GCC take <bits/stdc++.h> from deploy/examples/precompile_headers.sh, if the judge's machine
 * has that and the program would come out the same. It reads the start of the source. */
void toolchain_use_precompiled(struct toolchain *toolchain, const struct program *program);

/* Adds the words that start the program for this run, before the run's own arguments. */
void toolchain_add_start(const struct toolchain *toolchain, const struct run *run,
                         struct string_list *argv);

/* Adds, as NAME=value, what a build or a run with this memory limit needs besides a PATH. */
void toolchain_add_environment(const struct toolchain *toolchain, int64_t memory_bytes,
                               struct string_list *environment);

/* Compilers knew a standard by a draft name first, and still do, so `build` uses that. Any other
 * flag is returned as it is. */
const char *toolchain_draft_flag(const char *flag);

/* A survey finds out which compilers a judge's machine has. Every probe makes one, since they come
 * and go. */

/* One line for `sh`, which the caller frees. It prints lines of a key, a space and a value. */
NEVER_NULL char *toolchain_survey_script(void);

/* From those lines to an object. It cuts `lines` up, which may be NULL. */
NEVER_NULL json_object *toolchain_read_survey(char *lines);

/* What a job's history calls the language's compiler; NULL if the machine lacks it. A language that
 * the configuration describes has no known tool, and is left to its sample program. */
const char *toolchain_compiler(json_object *survey, const struct language *language);

/* For `offers`. The survey is NULL before the first probe. */
bool toolchain_offers(json_object *survey, const struct language *language);
