/* Bytes that grow. A zeroed buffer is empty, and a NUL always follows the last byte. */
#pragma once

#include "protocol/base/memory.h"

struct buffer {
    char *data; /* NULL until something is added */
    size_t length;
    size_t capacity;
};

/* Makes room for so many bytes in all. */
void buffer_reserve(struct buffer *buffer, size_t length);

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* The bytes as a string: borrowed, or taken over, which leaves the buffer empty. */
NEVER_NULL const char *buffer_text(const struct buffer *buffer);
NEVER_NULL char *buffer_take(struct buffer *buffer);

void buffer_clear(struct buffer *buffer);
