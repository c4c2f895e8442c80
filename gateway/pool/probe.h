/* One look at a backend, outside any job and with a deadline. The caller sees to the slot. */
#pragma once

#include "gateway/pool/context.h"

/* With a language, an executor runs a small program of known output; any other result is
 * OUTCOME_FAILED. With NULL, this is the adapter's own cheap probe, which it must have. */
struct call *probe_start(const struct backend_context *backend,
                         const struct backend_language *language, outcome_fn *done, void *context);

struct probe_run {
    const char *id;
    const char *input;
    struct run_limits limits;
};

/* A program of our own and some runs of it. All of it is borrowed until the call ends. */
struct probe_program {
    const struct backend_language *language;
    const char *source;
    const struct probe_run *runs;
    size_t run_count;
    int64_t deadline_ms;

    /* Looks at the runs, in the order given, once the program has compiled and they have all ended.
     * False makes the outcome OUTCOME_FAILED. */
    bool (*check)(void *context, const struct run *runs, struct error *error);
    void *context;
};

struct call *probe_run_program(const struct backend_context *backend, struct probe_program program,
                               outcome_fn *done, void *context);

/* Whether a run printed this word, and nothing else but white space. */
bool probe_printed(const struct run *run, const char *word, struct error *error);

/* For the programs in probes/, which print the sum of their input. */
#define PROBE_LIMITS \
    { \
        .time_ms = 3 * SECOND_MS, .memory_bytes = 256 * MIB, .output_bytes = 256 * KIB \
    }
#define PROBE_PADDING_BYTES (128 * KIB)

bool probe_ran_right(const struct run *run, const char *input, struct error *error);
int64_t probe_deadline_ms(const struct backend_context *backend);
