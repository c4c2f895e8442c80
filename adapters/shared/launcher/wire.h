/* What the gateway and its launcher say to each other. One request to a judge carries a plan,
 * and its answer a report.
 *
 * The plan is the launcher's standard input: words, each followed by a space. A NUMBER is decimal,
 * BYTES are a colon and unpadded base64url, and list(x) is a NUMBER and that many of x.
 *
 *   plan   key:BYTES  wants_program:NUMBER  program_name:BYTES  (0 program:file | 1 build:task)
 *          runs:list(task)
 *   task   cpu_ms  wall_ms  idle_ms  memory_bytes  output_bytes  skip_bytes  compared_characters
 *          argv:list(BYTES)  environment:list(BYTES)  stdin:file  list(name:BYTES file)
 *   file   list(0 contents:BYTES | 1 id:BYTES key:BYTES digest:BYTES length:NUMBER |
 *               2 id:BYTES key:BYTES contents:BYTES)
 *
 * The items of a file are its pieces, and start with their `enum piece_source`. Those that come
 * from the judge's cache are numbered from 0 in the order of the plan. The cache holds each one
 * enciphered with its own key. The id is empty unless the launcher fills the cache itself.
 *
 * The report is the launcher's standard output: WIRE_REPORT_MARK and one word of unpadded
 * base64url, which Jobe's text handling leaves alone. It holds records, each followed by `length`
 * bytes, and last a digest of them all, keyed with the plan's key. On Jobe, whose other users can
 * read the output, the records are first enciphered with that key too.
 *
 * Digests are BLAKE2b, and the cipher is ChaCha20. */
#pragma once

#include <stdint.h>

#define WIRE_DIGEST_BYTES 32
#define WIRE_KEY_BYTES 32
#define WIRE_PIECE_NAME "piece%zu" /* where Jobe puts one, in the launcher's folder */
#define WIRE_REPORT_MARK '@'

/* PHP holds an answer several times over, in 128 MiB. A record carries at most a window of bytes,
 * and no further run starts once a report has passed WIRE_FULL_BYTES. */
#define WIRE_WINDOW_BYTES (INT64_C(22) << 20)
#define WIRE_FULL_BYTES (INT64_C(4) << 20)

/* With base64's third on top, a piece stays within PHP's usual 8 MiB for a request. */
#define WIRE_PIECE_BYTES (INT64_C(4) << 20)

/* A judge may limit the size of files. So the launcher adds none of the plan's to one that has this
 * much already, and what it writes is less than this much over the plan's largest. */
#define WIRE_STORE_BYTES (INT64_C(1) << 20)

/* No further run starts after this time, since a request cannot be cancelled and Jobe limits it. */
#define WIRE_LAST_START_MS 10000

/* The key of a line in a survey, if the launcher can keep a run away from files. */
#define WIRE_CONFINES_FILES "landlock"

enum piece_source {
    PIECE_INLINE,
    PIECE_CACHED,
    PIECE_TO_CACHE, /* inline, and for a launcher that fills the cache itself */
};

enum record_kind {
    RECORD_DAMAGED, /* the piece numbered `code` is missing or has changed, so nothing was run */
    RECORD_BUILD,   /* with the compiler's messages */
    RECORD_RUN,     /* of the next task, with a window of its output from `skip_bytes` on */
    RECORD_PROGRAM, /* with what was built, if a later request needs it and it fits a window */
};

enum record_ending {
    ENDING_EXITED,    /* `code` is the exit code */
    ENDING_SIGNALLED, /* `code` is the signal */
    ENDING_MEMORY_LIMIT,
    ENDING_CPU_LIMIT,
    ENDING_WALL_LIMIT,
    ENDING_IDLE_LIMIT,
    ENDING_OUTPUT_LIMIT,
    ENDING_COUNT
};

/* Little-endian. */
struct record {
    int64_t kind;
    int64_t length;
    int64_t ending;
    int64_t code;
    int64_t time_ms;
    int64_t memory_bytes;
    int64_t whole_bytes;                     /* of the output, or of the program that was built */
    uint8_t whole_digest[WIRE_DIGEST_BYTES]; /* of an output that is longer than a window */
};
