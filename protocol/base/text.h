/* Bytes from outside, made safe to pass on as text. Callers free the strings returned. */
#pragma once

#include <stdbool.h>

#include "protocol/base/memory.h"

#define TEXT_ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

/* Whether the bytes are valid UTF-8 without a NUL. */
bool text_is_clean(const char *bytes, size_t length);

/* Valid UTF-8 of at most `limit` bytes. Bad sequences and NULs become U+FFFD. Longer text is cut
 * between characters and ends in an ellipsis. */
NEVER_NULL char *text_clean(const char *bytes, size_t length, size_t limit);

/* One line that cannot steer a terminal: control characters are written as escapes. */
NEVER_NULL char *text_one_line(const char *text);

/* The length as the Server counts it, in UTF-16 units. */
size_t text_utf16_length(const char *text);

/* Whether `text` has 1 to `limit` bytes, all of them from `alphabet`. */
bool text_is_made_of(const char *text, const char *alphabet, size_t limit);

bool text_is_blank(const char *text);

/* The length of the UTF-8 byte order mark that the bytes start with; 0 without one. */
size_t text_bom_length(const char *bytes, size_t length);

/* Either may be NULL, which equals only NULL. */
bool text_equal(const char *a, const char *b);

/* Frees `*place` and leaves a copy of `text` there. */
void text_replace(char **place, const char *text);
