/* Numbers, with and without units. */
#pragma once

#include "gateway/config/entry.h"

/* Reads a SETTING_INTEGER, SETTING_DURATION or SETTING_SIZE, within the setting's range. */
void quantity_read(const struct config_entry *entry, const struct setting *setting,
                   int64_t *amount);

/* A duration or a size as the configuration would have it, from elsewhere. It is never negative. */
bool quantity_parse_duration(const char *text, int64_t *ms);
bool quantity_parse_size(const char *text, int64_t *bytes);

/* Reads a SETTING_DECIMAL, to three places. */
void quantity_read_decimal(const struct config_entry *entry, const struct setting *setting,
                           double *value);
