/* A launcher's report (launcher/wire.h), from the judge's answer to its records. These block. */
#pragma once

#include <stdio.h>

#include "adapters/shared/launcher/wire.h"
#include "protocol/base/buffer.h"
#include "protocol/base/error.h"
#include "protocol/problem/run.h"

/* A judge's answer may be too large to parse in memory, but nearly all of it is the report: a JSON
 * string that starts with a mark. What follows the mark is decoded into a file, and all else is
 * added to `rest`. */
bool report_extract(const char *answer_path, const char *report_path, struct buffer *rest,
                    struct error *error);

/* Whether the first `sealed_bytes` are followed by their digest. If so, it rewinds the file. */
bool report_is_sealed(FILE *report, int64_t sealed_bytes, const uint8_t key[WIRE_KEY_BYTES]);

/* Reads the next record, in this machine's byte order. False if it is cut off or out of range. */
bool report_next_record(FILE *report, struct record *record);

/* Sets the error for a record that cannot come next, and returns false. */
bool report_out_of_place(struct error *error);

/* Writes the bytes that follow `record` to a file. `mode` is fopen()'s. */
bool report_save_bytes(FILE *report, const struct record *record, const char *path,
                       const char *mode, struct error *error);

/* Takes them as a compiler's messages, in valid UTF-8. The caller frees these even on failure. */
bool report_take_messages(FILE *report, const struct record *record, char **messages,
                          struct error *error);

struct run_result record_result(const struct record *record);
