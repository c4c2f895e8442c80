#include "gateway/console/since.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "gateway/config/quantity.h"

/* Moves past what fits the format, or changes nothing. */
static bool take(const char **rest, const char *format, struct tm *fields)
{
    struct tm read = *fields;
    const char *end = strptime(*rest, format, &read);

    if (end) {
        *rest = end;
        *fields = read;
    }
    return end != NULL;
}

static int64_t take_milliseconds(const char **rest)
{
    int64_t ms = 0;

    if (**rest != '.')
        return 0;
    for (int64_t worth = 100; isdigit((unsigned char)*++*rest); worth /= 10)
        ms += worth * (**rest - '0');
    return ms;
}

/* The C library would read 30 February as a day in March. */
static bool day_exists(struct tm fields)
{
    int day = fields.tm_mday;

    return timegm(&fields) != -1 && fields.tm_mday == day;
}

static bool parse_date(const char *rest, int64_t *wall_ms)
{
    struct tm fields = {.tm_isdst = -1};
    int64_t ms = 0;

    if (strspn(rest, "0123456789") != strlen("YYYY") || !take(&rest, "%F", &fields) ||
        !day_exists(fields))
        return false;
    if ((take(&rest, "T%R", &fields) || take(&rest, " %R", &fields)) && take(&rest, ":%S", &fields))
        ms = take_milliseconds(&rest);

    bool has_zone = take(&rest, "%z", &fields);
    int64_t offset = fields.tm_gmtoff;
    *wall_ms = (has_zone ? timegm(&fields) - offset : mktime(&fields)) * SECOND_MS + ms;
    return !*rest;
}

bool since_parse(const char *text, int64_t now_ms, int64_t *wall_ms)
{
    int64_t ms;

    if (quantity_parse_duration(text, &ms))
        ms = now_ms - ms;
    else if (!parse_date(text, &ms))
        return false;
    *wall_ms = MAX(ms, 0);
    return true;
}
