/* How the pool, as it works now, differs from an official Runner. */
#pragma once

#include "gateway/doctor/examination.h"

/* Gives {onlyOfficial, onlyHere, needsTags}. The first two are each {languages, features,
 * problemTypes}. There is one examination for each backend. */
json_object *coverage_compare(const struct config *config, const struct examination *examinations);
