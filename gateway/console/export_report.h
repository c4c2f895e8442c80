#pragma once

#include "protocol/base/json.h"

/* Prints for people what `export --json` would print. */
void export_report_print(json_object *report);

/* How many of its problems have this `result`. */
size_t export_report_count(json_object *report, const char *result);
