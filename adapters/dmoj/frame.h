/* DMOJ's packets as bytes: a length of four bytes, most significant first, and then that much zlib
 * data, which holds a JSON object with a `name`. */
#pragma once

#include "protocol/base/buffer.h"
#include "protocol/base/json.h"

#define FRAME_HEADER_BYTES 4

struct frame_limits {
    size_t packed_bytes;
    size_t inflated_bytes;
    size_t values; /* a parsed value can take hundreds of times its bytes */
    /* Unless 0, only the packet's outline is parsed, in which its lists and objects are empty. */
    size_t outline_bytes;
};

/* Appends a whole frame. */
void frame_write(json_object *packet, struct buffer *frame);

/* The length of the body that follows a header. */
bool frame_read_header(const uint8_t header[FRAME_HEADER_BYTES], const struct frame_limits *limits,
                       size_t *length, struct error *error);

/* NULL unless the body holds one packet, within the limits. */
json_object *frame_read_body(const uint8_t *body, size_t length, const struct frame_limits *limits,
                             struct error *error);

NEVER_NULL json_object *packet_new(const char *name);
bool packet_is(json_object *packet, const char *name);
