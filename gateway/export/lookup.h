/* What a job on one of a grader's own problems would say, for judging one without a Server. */
#pragma once

#include "gateway/export/origin.h"

/* The type that `export` gives, unless the backend is set up to serve only others. */
const char *lookup_type(const struct backend_config *grader);

/* The version's `props`. For an adapter with a type of its own, which must have `list_problems`,
 * they come from the list of problems. `judge` is the grader's name or its group's. NULL on
 * failure. */
json_object *lookup_props(const struct config *config, const struct backend_config *grader,
                          const char *judge, const char *problem, const char *folder,
                          struct error *error);
