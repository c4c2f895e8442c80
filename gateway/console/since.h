/* The value of --since. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A duration before `now_ms`, or a date with perhaps a time, which is local unless it ends in Z or
 * an offset. Nothing is earlier than 0. */
bool since_parse(const char *text, int64_t now_ms, int64_t *wall_ms);
