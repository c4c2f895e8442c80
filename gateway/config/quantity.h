/* Numbers, with and without units. */
#pragma once

#include "gateway/config/entry.h"

/* Reads a SETTING_INTEGER, SETTING_DURATION or SETTING_SIZE, within the setting's range. */
void quantity_read(const struct entry *entry, const struct setting *setting, int64_t *amount);

/* Reads a SETTING_DECIMAL, to three places. */
void quantity_read_decimal(const struct entry *entry, const struct setting *setting, double *value);
