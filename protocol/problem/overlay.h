/* Lays a job's `config` over a package's config.yml. */
#pragma once

#include "protocol/base/json.h"
#include "protocol/base/yaml.h"

/* The line of every value that came from the job. */
#define OVERLAY_LINE 0

/* Maps merge by key, and two lists of distinct groups by `group`. Anything else replaces, null too.
 * The package's type stays as it is. `config` is a map, and `overlay` an object that is only read.
 */
void overlay_apply(struct yaml_value *config, json_object *overlay);
