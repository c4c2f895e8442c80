/* Whether the machines of each group are alike, once their `time_factor` is allowed for. */
#pragma once

#include "gateway/doctor/examination.h"

void speed_compare_groups(const struct examination *examinations, size_t count,
                          json_object *findings);
