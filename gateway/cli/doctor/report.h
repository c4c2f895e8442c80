/* Prints for people the document that `doctor --json` prints. */
#pragma once

#include "protocol/base/json.h"

void report_print(json_object *report);
