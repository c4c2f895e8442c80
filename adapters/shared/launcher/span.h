/* Stretches of open files. Whatever is large stays out of the launcher's memory, because a child's
 * peak starts at the size of its parent. */
#pragma once

#include <stddef.h>

#include "adapters/shared/launcher/wire.h"

struct span {
    int fd;
    int64_t offset;
    int64_t length;
};

/* An empty file without a name, which only the launcher can reach. */
int span_new_file(void);

struct span span_of_file(int fd);

/* Fills `bytes` from the front of the span, which shrinks. Returns how many there were. */
size_t span_take(struct span *span, uint8_t *bytes, size_t room);

void span_copy(struct span span, int to_fd);

/* `key` may be NULL. */
void span_digest(struct span span, const uint8_t *key, uint8_t digest[WIRE_DIGEST_BYTES]);
