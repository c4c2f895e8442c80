/* A backend's `languages`: a list of ids, or a map from an id to the judge's id or to a map. */
#pragma once

#include "gateway/config/entry.h"

/* The bundled probe program; NULL for a family that has none. */
const char *probe_source_for(const struct language_family *family);

/* The backend's kind must be set. */
void languages_read(const struct config_entry *entry, struct backend_config *backend);
void languages_clear(struct backend_config *backend);
