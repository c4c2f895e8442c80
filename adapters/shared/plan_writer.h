/* The words of a launcher's plan (launcher/wire.h). They need no escapes in JSON, so they can go
 * straight into a request's body. These block, and errors in writing show in stream_close(). */
#pragma once

#include <stdio.h>

#include "adapters/shared/toolchain.h"
#include "protocol/base/error.h"

void plan_put_number(FILE *plan, int64_t number);
void plan_put_bytes(FILE *plan, const void *bytes, size_t length);
void plan_put_text(FILE *plan, const char *text);

/* Without their count, so that a list can be made of several. */
void plan_put_texts(FILE *plan, const struct string_list *texts);
void plan_put_list(FILE *plan, const struct string_list *texts);

/* One piece of a file, with its contents: the first `size` bytes of `path`. */
bool plan_put_inline_piece(FILE *plan, const char *path, int64_t size, struct error *error);

/* All of the build's task but its last word, which is the source's file. */
void plan_start_build(FILE *plan, const struct toolchain *toolchain,
                      const struct string_list *environment);

/* A run's task as far as its argv. */
void plan_start_run(FILE *plan, const struct run_limits *limits, int64_t skip_bytes);
