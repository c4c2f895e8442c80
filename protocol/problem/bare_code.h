/* A source without its comments and literals, as the official Runner's policy sees it. */
#pragma once

#include <stdbool.h>

#include "protocol/base/memory.h"

/* Valid UTF-8 for the caller to free, in which each of their characters but a newline is a space.
 */
NEVER_NULL char *bare_code(const char *source, size_t length, bool python);
