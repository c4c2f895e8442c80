/* Time, always in milliseconds. */
#pragma once

#include <stdint.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* For measuring. The values mean nothing outside this process. */
int64_t clock_steady_ms(void);

/* Since 1970, for people and for Redis. Nothing is decided by it. */
int64_t clock_wall_ms(void);

/* Returned by value, so that `clock_format(ms).text` can be an argument. */
struct time_text {
    char text[40];
};

/* 2030-01-31T12:00:00.000Z */
struct time_text clock_format(int64_t wall_ms);

/* 250ms, 1.5s, 10m, 2h or 90d, rounded to a tenth of the unit. */
struct time_text clock_format_duration(int64_t ms);
