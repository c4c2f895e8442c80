/* The `backends` list. Each item has the keys that all backends share, and those of its adapter. */
#pragma once

#include "gateway/config/entry.h"

void backends_read(const struct config_entry *list, struct config *config);
void backends_clear(struct config *config);

/* Reads only the `name`, `group` and `drained` that can be made out under the root's `backends`,
 * and complains of nothing. */
void backends_read_names(const struct config_entry *root, struct config *config);
