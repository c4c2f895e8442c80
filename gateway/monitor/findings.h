/* The rules for what is wrong now, from what the jobs meet as well as from the links' states. */
#pragma once

#include "gateway/monitor/monitor.h"
#include "gateway/redis/finding_list.h"

/* A list as in finding_list.h, which is empty when all is well. It only looks, and is cheap. */
NEVER_NULL json_object *findings_work_out(const struct monitor *monitor);
