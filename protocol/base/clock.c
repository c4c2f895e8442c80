#include "protocol/base/clock.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "protocol/base/memory.h"

static int64_t read_ms(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_MS + now.tv_nsec / 1000000;
}

int64_t clock_steady_ms(void)
{
    return read_ms(CLOCK_MONOTONIC);
}

int64_t clock_wall_ms(void)
{
    return read_ms(CLOCK_REALTIME);
}

struct time_text clock_format(int64_t wall_ms)
{
    struct time_text formatted;
    time_t seconds = wall_ms / SECOND_MS;
    struct tm utc = {0};

    gmtime_r(&seconds, &utc);
    size_t length = strftime(formatted.text, sizeof formatted.text, "%FT%T", &utc);
    snprintf(formatted.text + length, sizeof formatted.text - length, ".%03dZ",
             (int)(wall_ms % SECOND_MS));
    return formatted;
}

struct time_text clock_format_duration(int64_t ms)
{
    static const struct {
        int64_t ms;
        const char *name;
    } units[] = {{DAY_MS, "d"}, {HOUR_MS, "h"}, {MINUTE_MS, "m"}, {SECOND_MS, "s"}, {1, "ms"}};
    struct time_text formatted;
    size_t i = 0;

    while (i < COUNT_OF(units) - 1 && ms < units[i].ms)
        i++;
    snprintf(formatted.text, sizeof formatted.text, "%g%s",
             round(10.0 * (double)ms / (double)units[i].ms) / 10, units[i].name);
    return formatted;
}
