/* The default comparison: equal lists of tokens, however they are spaced. */
#pragma once

#include "protocol/base/error.h"

#define NOTE_BYTES 200

/* Plain data, safe to copy. */
struct comparison {
    bool equal;
    bool stops_program; /* the official Runner would have stopped the program at the wrong token */
    bool is_cut_short;  /* it is right as far as it goes */
    char note[NOTE_BYTES]; /* may hold NULs */
    size_t note_length;
};

/* Of an output, only so many characters other than white space can matter; and after them, whether
 * there is white space. */
int64_t compare_deciding_characters(int64_t expected_bytes);

/* Blocks, and takes constant memory. False means that a file could not be read. */
bool compare_files(const char *output_path, const char *expected_path,
                   struct comparison *comparison, struct error *error);
