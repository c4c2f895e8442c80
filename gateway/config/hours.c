#include "gateway/config/hours.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "protocol/base/clock.h"

#define WEEK_DAYS 7
#define EVERY_DAY ((1U << WEEK_DAYS) - 1)

/* Every time zone changes its offset at a whole quarter of an hour. */
#define QUARTER_MINUTES 15

/* Daylight saving can skip a week's only hour. */
#define LOOK_AHEAD_MS (15 * DAY_MS)

/* Each of these moves past what it reads, and past the spaces after it. */

static bool take_text(const char **rest, const char *text)
{
    if (strncasecmp(*rest, text, strlen(text)) != 0)
        return false;
    *rest += strlen(text);
    *rest += strspn(*rest, " ");
    return true;
}

static bool take_dash(const char **rest)
{
    return take_text(rest, "-") || take_text(rest, "\u2013");
}

static bool take_day(const char **rest, int *day)
{
    static const char *const names[WEEK_DAYS] = {"monday", "tuesday",  "wednesday", "thursday",
                                                 "friday", "saturday", "sunday"};
    size_t length = 0;

    while (isalpha((unsigned char)(*rest)[length]))
        length++;
    for (*day = 0; length >= strlen("mon") && *day < WEEK_DAYS; ++*day) {
        if (strncasecmp(*rest, names[*day], length) == 0) {
            *rest += length;
            return take_text(rest, "");
        }
    }
    return false;
}

static bool take_days(const char **rest, unsigned *days)
{
    do {
        int day, last;

        if (!take_day(rest, &day))
            return false;
        last = day;
        if (take_dash(rest) && !take_day(rest, &last))
            return false;
        for (; day != last; day = (day + 1) % WEEK_DAYS)
            *days |= 1U << day;
        *days |= 1U << last;
    } while (take_text(rest, ","));
    return true;
}

static bool take_time(const char **rest, int *minute)
{
    struct tm fields = {0};
    const char *end = strptime(*rest, "%H:%M", &fields);

    *minute = end ? fields.tm_hour * 60 + fields.tm_min : HOURS_DAY_MINUTES;
    if (end && end[-2] == ':') /* 8:3 may be meant as 8:30 */
        return false;
    *rest = end ? end : *rest;
    return take_text(rest, end ? "" : "24:00");
}

bool hours_add(struct hours *hours, const char *text, struct error *error)
{
    const char *rest = text + strspn(text, " ");
    unsigned days = isdigit((unsigned char)*rest) ? EVERY_DAY : 0;
    int from = 0, to = HOURS_DAY_MINUTES;

    if (!days && !take_days(&rest, &days))
        return error_set(error, "does not start with days in English, such as Mon-Fri or Sat,Sun");
    if (*rest && !(take_time(&rest, &from) && take_dash(&rest) && take_time(&rest, &to) && !*rest &&
                   from < HOURS_DAY_MINUTES))
        return error_set(error, "does not end with one span of 24-hour time, such as 22:00-06:00");
    if (from == to)
        return error_set(error, "starts and ends at the same time");
    if (to < from)
        to += HOURS_DAY_MINUTES;

    for (int day = 0; day < WEEK_DAYS; day++) {
        for (int minute = from; minute < to && (days & 1U << day); minute++) {
            int of_week = (day * HOURS_DAY_MINUTES + minute) % HOURS_WEEK_MINUTES;

            hours->minutes[of_week / 8] |= (uint8_t)(1U << of_week % 8);
        }
    }
    return true;
}

static int minute_of_week(int64_t wall_ms)
{
    time_t seconds = (time_t)(wall_ms / SECOND_MS);
    struct tm local = {0};

    localtime_r(&seconds, &local);
    return (local.tm_wday + WEEK_DAYS - 1) % WEEK_DAYS * HOURS_DAY_MINUTES + local.tm_hour * 60 +
           local.tm_min;
}

static bool has_minute(const struct hours *hours, int minute)
{
    return hours->minutes[minute / 8] & 1U << minute % 8;
}

bool hours_include(const struct hours *hours, int64_t wall_ms)
{
    return has_minute(hours, minute_of_week(wall_ms));
}

int64_t hours_next_change(const struct hours *hours, int64_t wall_ms)
{
    int minute = minute_of_week(wall_ms);
    bool is_included = has_minute(hours, minute);

    for (int64_t at = wall_ms - wall_ms % MINUTE_MS + MINUTE_MS; at < wall_ms + LOOK_AHEAD_MS;
         at += MINUTE_MS) {
        minute = (minute + 1) % QUARTER_MINUTES ? minute + 1 : minute_of_week(at);
        if (has_minute(hours, minute) != is_included)
            return at;
    }
    return 0;
}
