/* The `judging` section, some of whose defaults follow from the backends. */
#pragma once

#include "gateway/config/entry.h"

/* The runner and the backends must have been read. */
void judging_config_read(const struct entry *section, struct config *config);
