#include "gateway/config/quantity.h"

#include <math.h>
#include <string.h>

#include "protocol/base/text.h"

#define DIGITS "0123456789"
#define THOUSAND 1000

/* For a setting without a `max`. Doubles are exact up to here, and sums of such cannot overflow. */
#define LARGEST (INT64_C(1) << 53)

struct unit {
    const char *name;
    int64_t worth;
};

struct scale {
    const char *noun;
    const char *remedy;
    bool has_fractions;
    struct unit units[6]; /* the smallest first; one without a name ends the list */
};

static const struct scale scales[] = {
    [SETTING_INTEGER] = {"a whole number", "write digits only, such as 8", false, {{"", 1}}},
    [SETTING_DECIMAL] = {"a number", "write it with a point, such as 1.5", true, {{"", THOUSAND}}},
    [SETTING_DURATION] =
        {"a duration",
         "write a number and one of the units ms, s, m, h and d, such as 30s",
         true,
         {{"ms", 1}, {"s", SECOND_MS}, {"m", MINUTE_MS}, {"h", HOUR_MS}, {"d", DAY_MS}}},
    [SETTING_SIZE] =
        {"a size",
         "write a number and one of the units B, KiB, MiB, GiB and TiB, such as 512MiB",
         true,
         {{"B", 1}, {"KiB", KIB}, {"MiB", MIB}, {"GiB", GIB}, {"TiB", 1024 * GIB}}},
};

/* strtod() alone would also take hexadecimal, exponents and "nan". */
static bool parse(const char *text, const struct scale *scale, double *amount)
{
    const char *digits = text + (*text == '-' || *text == '+');
    const char *end = digits + strspn(digits, scale->has_fractions ? DIGITS "." : DIGITS);
    char *parsed_to;
    double number = strtod(text, &parsed_to);

    if (end == digits || parsed_to != end)
        return false;
    for (const struct unit *unit = scale->units; unit->name; unit++) {
        if (text_equal(unit->name, end + strspn(end, " "))) {
            *amount = round(number * (double)unit->worth);
            return true;
        }
    }
    return false;
}

static bool parse_whole(const char *text, const struct scale *scale, int64_t *whole)
{
    double amount;

    if (!parse(text, scale, &amount) || amount < 0 || amount > (double)LARGEST)
        return false;
    *whole = (int64_t)amount;
    return true;
}

bool quantity_parse_duration(const char *text, int64_t *ms)
{
    return parse_whole(text, &scales[SETTING_DURATION], ms);
}

bool quantity_parse_size(const char *text, int64_t *bytes)
{
    return parse_whole(text, &scales[SETTING_SIZE], bytes);
}

/* In the largest unit that leaves it whole, if any does. */
static char *format(int64_t amount, const struct scale *scale)
{
    const struct unit *unit = scale->units;

    while (amount != 0 && unit[1].name && amount % unit[1].worth == 0)
        unit++;
    return xasprintf("%.16g%s", (double)amount / (double)unit->worth, unit->name);
}

static void reject_range(const struct config_entry *entry, const char *text,
                         const struct scale *scale, int64_t min, int64_t max)
{
    char *least = format(min, scale);
    char *most = format(max, scale);
    struct error remedy;

    error_write(&remedy, "give a value from %s to %s", least, most);
    entry_report(entry, remedy.text, "%.80s is out of range", text);
    free(least);
    free(most);
}

void quantity_read(const struct config_entry *entry, const struct setting *setting, int64_t *amount)
{
    const struct scale *scale = &scales[setting->type];
    int64_t max = setting->max ? setting->max : LARGEST;
    char *text = entry_text(entry, 0);
    double number;

    if (!text)
        return;
    if (!parse(text, scale, &number))
        entry_report(entry, scale->remedy, "\"%.80s\" is not %s", text, scale->noun);
    else if (number < (double)setting->min || number > (double)max)
        reject_range(entry, text, scale, setting->min, max);
    else
        *amount = (int64_t)number;
    free(text);
}

void quantity_read_decimal(const struct config_entry *entry, const struct setting *setting,
                           double *value)
{
    int64_t thousandths = 0;

    quantity_read(entry, setting, &thousandths);
    *value = (double)thousandths / THOUSAND;
}
