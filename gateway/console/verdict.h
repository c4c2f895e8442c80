/* Prints a result, for `judge`. */
#pragma once

#include "protocol/runner/result.h"

void verdict_print(const struct result *result);
void verdict_print_json(const struct result *result, const struct string_list *warnings);
