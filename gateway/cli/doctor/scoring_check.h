/* Whether backends that could take the same job would score it differently. */
#pragma once

#include "gateway/cli/doctor/backend_check.h"

void scoring_check(const struct backend_check *checks, size_t count, json_object *findings);
