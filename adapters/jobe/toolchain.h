/* How a language is built and started on a Jobe machine, and what a build's end means. */
#pragma once

#include "adapters/adapter.h"
#include "adapters/jobe/launcher/wire.h"
#include "protocol/base/error.h"

/* The official language whose commands are used; NULL if there is none. A `judge_id` picks the tool
 * that Jobe has under that name, so `cpp17-clang: cpp` is C++17 with g++. */
const struct language *toolchain_choose(const struct backend_language *wanted);

/* Compilers knew a standard by a draft name first, and still do. Other flags are returned as is. */
const char *toolchain_draft_flag(const char *flag);

struct toolchain {
    char *source_name; /* the path that diagnostics show, but within the build's folder */
    const char *product_name;
    const char *program_name; /* what the product is called in a run's folder */
    struct string_list build;
    struct string_list start;
};

void toolchain_init(struct toolchain *toolchain, const struct language *language);
void toolchain_clear(struct toolchain *toolchain);

/* Leaves the log for the participant in `*log`. False if the build failed through no fault of the
 * source. */
bool toolchain_judge_build(const struct toolchain *toolchain, const struct record *build,
                           const char *messages, bool *refused, char **log, struct error *error);
