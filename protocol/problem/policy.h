/* The official Runner's rules on what a source may mention. */
#pragma once

#include "protocol/problem/language.h"

/* The rules that any bytes break, as the participant is told, for the caller to free. NULL if there
 * are none, as always for a language that the official Runner lacks. */
char *policy_check(const char *source, size_t length, const struct language *language);
