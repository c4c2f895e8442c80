/* The runs that one request to Jobe is asked to carry out, and what came of them.
 *
 * Worker threads write the request and read the answer, and cannot be interrupted. So a batch owns
 * copies of all that it needs, and lasts until its last holder lets go. Only one of them touches it
 * at a time. */
#pragma once

#include "adapters/jobe/jobe.h"
#include "adapters/shared/launcher/wire.h"
#include "adapters/shared/toolchain.h"

/* How far an execution has come. */
struct progress {
    size_t runs_done;
    bool built;            /* the source is known to compile */
    bool has_program;      /* and the gateway has what was built */
    int64_t fetched_bytes; /* of the next run's output, if it was longer than one answer */
    struct record run;     /* that run's record */
};

/* A part of a file that goes through Jobe's cache. */
struct piece {
    const char *path;
    int64_t offset;
    int64_t length;
    char id[2 * WIRE_DIGEST_BYTES + 1];
    uint8_t key[WIRE_KEY_BYTES]; /* the cache holds it enciphered */
    bool damaged;
};

struct batch_run {
    char *stdin_path;
    struct string_list argv, files, env;
    struct run_limits limits;
    struct run_result result;
};

struct batch {
    size_t holders;
    char *folder;
    char *launcher;
    uint8_t secret[JUDGE_SECRET_BYTES];
    struct toolchain toolchain;
    char *source_path;
    char *program_path;
    struct batch_run *runs;
    size_t run_count;
    size_t first_run;   /* its place in the execution */
    bool wants_program; /* for a later batch or a later call */
    bool trusted;

    /* From batch_write_request. */
    uint8_t key[WIRE_KEY_BYTES];
    struct piece *pieces;
    size_t piece_count;

    /* From batch_read_answer. */
    struct progress progress;
    bool has_damage;
    bool compile_failed;
    char *compile_log;

    /* Of the last chore. */
    enum outcome outcome;
    struct error error;
};

/* Takes as many runs as suit one request, from `progress->runs_done` on. */
NEVER_NULL struct batch *batch_new(const struct jobe *jobe, const struct execution *execution,
                                   const char *folder, const struct progress *progress);

NEVER_NULL struct batch *batch_hold(struct batch *batch);

/* Takes a pointer to void so that it can end a chore. NULL is allowed. */
void batch_release(void *held);

/* Paths in the batch's folder, which the caller frees. */
NEVER_NULL char *batch_path(const struct batch *batch, const char *name);
NEVER_NULL char *batch_output_path(const struct batch *batch, size_t run_in_execution);

#define BATCH_PROGRAM_FILE "program"
#define BATCH_REQUEST_FILE "request.json"
#define BATCH_ANSWER_FILE "answer.json"
