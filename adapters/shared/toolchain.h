/* How an executor builds and starts a program on a judge's machine, and what a build's end means.
 *
 * In a folder that holds the source as `source_name`, `build` leaves `program_name`. That one file
 * is the whole build: in any folder that holds it, `start` and then a run's arguments start it. */
#pragma once

#include "adapters/executor.h"
#include "protocol/base/error.h"

struct toolchain {
    const struct language *language;
    char *source_name;        /* without a folder */
    const char *program_name; /* the same; for Python it is the source itself */
    struct string_list build; /* argv; the first is to be looked up on PATH */
    struct string_list start; /* the same, unless it has a slash */
    int processes;            /* and threads, that a build or a run must be allowed */
};

/* `language` must outlast the toolchain. An unofficial one must have its two lines. */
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

/* Whether a compiler that failed says that its machine let it down. */
bool toolchain_names_machine_fault(const char *messages);

struct build_end {
    struct run_result result; /* of `build`; only the status, exit code and signal are read */
    int64_t program_bytes;    /* 0 if it is not known */
    const char *messages;     /* both streams of the compiler, as valid UTF-8 */
};

/* Says whether the source was refused, and leaves the participant's log, with the official path of
 * the source, in `*log`. False, with neither set, if the build failed through no fault of the
 * source. */
bool toolchain_judge_build(const struct toolchain *toolchain, const struct build_end *end,
                           bool *refused, char **log, struct error *error);
