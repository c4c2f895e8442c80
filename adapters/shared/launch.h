/* An execution on a judge that runs our launcher, as the worker threads see it.
 *
 * They write each request and read each answer, and cannot be interrupted. So a launch owns copies
 * of all that they need, and lasts until its last holder lets go. Only one holder touches it at a
 * time. */
#pragma once

#include "adapters/adapter.h"
#include "adapters/shared/launcher/wire.h"
#include "adapters/shared/toolchain.h"

struct launch_run {
    char *stdin_path;
    struct string_list argv; /* with the program, and with its files under their `file_names` */
    struct string_list environment;
    struct string_list file_paths; /* here */
    struct string_list file_names; /* of the same files, in the run's folder on the judge */
    char *checked_path;            /* of a checker: the one of them that a solution wrote */
    struct run_limits limits;
    int64_t input_bytes; /* with its files */
    int64_t checked_bytes;
    int64_t expected_bytes;
    bool is_compared;

    char *output_path;
    struct run_result result;
};

/* A part of a file that goes through the judge's file cache. */
struct cached_piece {
    const char *path;
    int64_t offset;
    int64_t length;
    char id[2 * WIRE_DIGEST_BYTES + 1];
    uint8_t key[WIRE_KEY_BYTES]; /* the cache holds it enciphered */
    bool is_damaged;
};

struct launch {
    size_t holders;
    const struct launcher_dialect *dialect;
    char *launcher; /* the executable, in base64 */
    uint8_t secret[JUDGE_SECRET_BYTES];
    struct toolchain toolchain;
    char *source_path;
    bool is_trusted;
    bool keeps_build; /* for a later call */
    struct launch_run *runs;
    size_t run_count;
    char *folder;
    char *program_path, *request_path, *answer_path; /* in the folder */

    /* How far it has come. */
    bool compiles;    /* the source is known to compile */
    bool has_program; /* and the gateway has what was built */
    bool is_refused;
    bool sends_pieces; /* in its plans, since the launcher's cache lacked one */
    size_t runs_done;
    int64_t fetched_bytes;      /* of the next run's output, if that is longer than one answer */
    struct record first_window; /* that run's record */

    /* Of the latest request. */
    uint8_t key[WIRE_KEY_BYTES];
    size_t runs_end;    /* it asks for the runs before this one */
    int64_t longest_ms; /* that its build and runs can take */
    int64_t largest_file_bytes;
    struct cached_piece *pieces;
    size_t piece_count;

    /* Of the latest answer. */
    char *build_log;     /* NULL if it built nothing */
    bool has_damage;     /* in a piece, so nothing was run */
    bool is_out_of_room; /* the judge's limit on files was too low for the next step */

    /* Of the latest work on a thread. */
    enum outcome outcome;
    struct error error;
};

/* `folder` is the launch's alone. */
NEVER_NULL struct launch *launch_new(const struct execution *execution,
                                     const struct language *language, const char *folder);
NEVER_NULL struct launch *launch_hold(struct launch *launch);

/* Takes a pointer to void so that it can be a work's `release`. NULL is allowed. */
void launch_release(void *held);
