/* Large files in small steps. These block, and are for worker threads. */
#pragma once

#include <sodium.h>
#include <stdio.h>

#include "protocol/base/file.h"

/* Passes the next `length` bytes to `sink`. All steps but the last are a multiple of three long. */
bool stream_part(FILE *from, int64_t length, sink_fn *sink, void *context, struct error *error);

/* The same for a part of a file that is not open. */
bool stream_part_of(const char *path, int64_t offset, int64_t length, sink_fn *sink, void *context,
                    struct error *error);

/* Sinks, each with what it takes as its context. */
sink_fn stream_to_hash;   /* a crypto_generichash_state */
sink_fn stream_to_buffer; /* a struct buffer */
sink_fn stream_to_file;   /* a FILE */

/* These take a FILE too, whose errors show in stream_close(). What they write needs no escapes in
 * JSON. Feed them from stream_part() or stream_part_of(), never from file_stream(): only the last
 * step may be other than a multiple of three long. */
sink_fn stream_to_base64, stream_to_base64url;

/* A sink that passes ChaCha20 of the bytes on to another, which undoes it too. A key may hide only
 * one text. Feed it from stream_part() or stream_part_of(), whose steps are whole blocks. */
struct stream_cipher {
    const uint8_t *key;
    sink_fn *sink;
    void *context;
    uint64_t blocks_done;
};
sink_fn stream_through_cipher;

/* NULL on failure. */
FILE *stream_open(const char *path, const char *mode, struct error *error);

/* Returns `ok`, unless something could not be written. An earlier error is kept. */
bool stream_close(FILE *file, bool ok, struct error *error);
