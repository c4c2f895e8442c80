/* The keys that config.yml may have, and the type and range of each. */
#pragma once

#include "protocol/base/yaml.h"

/* Reads a scalar without quotes as the core schema of YAML 1.2 does. NULL is no integer, and one
 * that does not fit becomes INT64_MAX or INT64_MIN. */
bool scalar_to_integer(const struct yaml_value *value, int64_t *integer);

/* On failure `*line` is that of the value at fault. */
bool schema_check(const struct yaml_value *config, int *line, struct error *error);
