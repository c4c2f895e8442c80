/* The hours of the week in which a backend may be used, by the local wall clock. So a night that
 * has a change of daylight saving is an hour longer or shorter. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol/base/error.h"

#define HOURS_DAY_MINUTES (24 * 60)
#define HOURS_WEEK_MINUTES (7 * HOURS_DAY_MINUTES)

/* A bit for each minute from Monday 00:00 on. A zeroed one has no hours at all. */
struct hours {
    uint8_t minutes[HOURS_WEEK_MINUTES / 8];
};

/* Adds a text such as "Mon-Fri 22:00-06:00", "Sat,Sun" or "12:00-13:00". A time that passes
 * midnight ends on the next day. */
bool hours_add(struct hours *hours, const char *text, struct error *error);

bool hours_include(const struct hours *hours, int64_t wall_ms);

/* The next time at which hours_include() gives another answer, or 0 if it never does. */
int64_t hours_next_change(const struct hours *hours, int64_t wall_ms);
