/* What a scalar without quotes means under the core schema of YAML 1.2. NULL is allowed, and is
 * none of these. */
#pragma once

#include "protocol/base/yaml.h"

/* An integer that does not fit becomes INT64_MAX or INT64_MIN. */
bool scalar_to_integer(const struct yaml_value *value, int64_t *integer);

/* An integer is a number too. */
bool scalar_is_number(const struct yaml_value *value);
bool scalar_is_boolean(const struct yaml_value *value);
