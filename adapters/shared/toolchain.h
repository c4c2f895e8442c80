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
 * free it while the chore of a cancelled call still has the toolchain. */
void toolchain_init(struct toolchain *toolchain, const struct language *language);
void toolchain_clear(struct toolchain *toolchain);

/* Adds, as NAME=value, what a build or a run with this memory limit needs besides a PATH. */
void toolchain_add_environment(const struct toolchain *toolchain, int64_t memory_bytes,
                               struct string_list *environment);

/* Compilers knew a standard by a draft name first, and still do, so `build` uses that. Any other
 * flag is returned as it is. */
const char *toolchain_draft_flag(const char *flag);

/* A shell command that fails if the language's tool does not know its standard, for the caller to
 * free. NULL if the language names no standard that is that new. */
char *toolchain_standard_check(const struct language *language);

/* From lines that each have a language's id, a space and its tool's version, to an object of the
 * versions by id. It cuts `lines` up, which may be NULL. */
NEVER_NULL json_object *toolchain_read_versions(char *lines);
