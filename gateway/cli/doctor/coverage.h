/* How the pool, as it works now, differs from an official Runner. */
#pragma once

#include "gateway/cli/doctor/backend_check.h"

/* Gives {onlyOfficial, onlyHere, needsTags}. The first two are each {languages, features,
 * problemTypes}. There is one check for each backend. */
json_object *coverage_compare(const struct config *config, const struct backend_check *checks);
