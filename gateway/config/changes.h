/* How one configuration differs from another, for a reload. No value is quoted. */
#pragma once

#include "gateway/config/config.h"
#include "protocol/base/buffer.h"

/* Adds the keys that differ and that only a start reads. */
void changes_needing_restart(const struct config *running, const struct config *wanted,
                             struct string_list *keys);

/* Gives those keys their running values again, so that the rest can be applied. `runner.external`
 * must be the same in both. */
void changes_postpone(const struct config *running, struct config *wanted);

/* Adds a line for each backend that comes, goes or changes. */
void changes_describe_backends(const struct config *before, const struct config *after,
                               struct buffer *text);
