/* What the gateway wants done; wire.h has the grammar. */
#pragma once

#include <stdbool.h>

#include "adapters/shared/launcher/report.h"

struct limits {
    int64_t cpu_ms;
    int64_t wall_ms;
    int64_t idle_ms;
    int64_t memory_bytes;
    int64_t output_bytes;
    int64_t stored_bytes; /* of the output, once it is condensed; a judge may have room for less */
};

struct named_file {
    char *name; /* a path within the task's folder */
    struct span contents;
};

struct launcher_task {
    bool is_build;
    struct limits limits;
    int64_t skip_bytes;          /* of its output, which the gateway has already */
    int64_t compared_characters; /* see condense.h; 0 if the output is wanted whole */
    char **argv;
    char **environment;
    struct span input;
    struct named_file *files;
    size_t file_count;
};

struct launcher_plan {
    uint8_t key[WIRE_KEY_BYTES];
    bool wants_program; /* even if every run of this plan is done */
    struct named_file program;
    bool needs_build; /* the program's contents are then what `build` leaves under its name */
    struct launcher_task build;
    struct launcher_task *runs;
    size_t run_count;
};

/* How a judge keeps pieces from one request to the next. */
struct piece_cache {
    int (*open)(size_t number, const char *id);                            /* -1 if it is missing */
    void (*add)(const char *id, const uint8_t *key, struct span contents); /* may be NULL */
};

/* Reads standard input, and puts the plan's files in files without a name. Each damaged piece adds
 * a record to `report`. */
void plan_read(struct launcher_plan *plan, const struct piece_cache *cache,
               struct launcher_report *report);
