/* A program of our own on an executor, outside any job: some runs on small inputs, with a deadline.
 * The caller sees to the slot. */
#pragma once

#include "gateway/pool/member.h"

struct drill_run {
    const char *id;
    const char *input;
    struct run_limits limits;
};

/* All of it is borrowed until the call ends. */
struct drill {
    const struct backend_language *language;
    const char *source;
    const struct drill_run *runs;
    size_t run_count;
    int64_t deadline_ms;

    /* Looks at the runs, in the order given, once the program has compiled and they have all ended.
     * False makes the outcome OUTCOME_FAILED. */
    bool (*check)(void *context, const struct run *runs, struct error *error);
    void *context;
};

struct call *drill_start(const struct member *member, struct drill drill, outcome_fn *done,
                         void *context);

/* The adapter's own cheap probe, which it must have, with a deadline. */
struct call *drill_knock(const struct member *member, int64_t deadline_ms, outcome_fn *done,
                         void *context);

/* Whether a run printed this word, and nothing else but white space. */
bool drill_printed(const struct run *run, const char *word, struct error *error);
