/* Finds a package's config.yml, and checks it both before and after the job's `config` is laid over
 * it, as the official Runner does: a job cannot mend a broken package. */
#pragma once

#include "protocol/base/json.h"
#include "protocol/base/yaml.h"

/* The line of every value that came from the job. */
#define OVERLAY_LINE 0

/* A tree that obeys the schema and the rules between its keys, or NULL. The caller frees it. */
struct yaml_value *package_config_read(const char *folder, const char *problem_type,
                                       json_object *overlay, struct error *error);

/* A member, or NULL if it is left out or null. `map` may be NULL. */
const struct yaml_value *package_config_member(const struct yaml_value *map, const char *key);
int64_t package_config_integer(const struct yaml_value *map, const char *key, int64_t fallback);

/* Puts the place of the value on `line` before the sentence, and is false. */
bool package_config_blame(int line, struct error *error);
