/* The keys that config.yml may have, and the type and range of each. */
#pragma once

#include "protocol/base/yaml.h"

/* On failure `*line` is that of the value at fault. */
bool schema_check(const struct yaml_value *config, int *line, struct error *error);
