/* A backend's `languages`: a list of ids, or a map from an id to the judge's id or to a map. */
#pragma once

#include "gateway/config/entry.h"

/* The backend's kind must be set. */
void languages_read(const struct config_entry *entry, struct backend_config *backend);
void languages_clear(struct backend_config *backend);
