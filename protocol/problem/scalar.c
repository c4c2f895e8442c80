#include "protocol/problem/scalar.h"

#include <string.h>

#include "protocol/base/text.h"

#define DIGITS "0123456789"

static const char *plain_text(const struct yaml_value *value)
{
    return value && value->plain ? value->text : "";
}

static const char *after_sign(const char *text)
{
    return text + (text[0] == '+' || text[0] == '-');
}

static bool is_one_of(const char *text, const char *lower, const char *mixed, const char *upper)
{
    return text_equal(text, lower) || text_equal(text, mixed) || text_equal(text, upper);
}

bool scalar_to_integer(const struct yaml_value *value, int64_t *integer)
{
    const char *text = plain_text(value);

    if (text_is_made_of(after_sign(text), DIGITS, SIZE_MAX))
        *integer = strtoll(text, NULL, 10);
    else if (strncmp(text, "0x", 2) == 0 &&
             text_is_made_of(text + 2, DIGITS "abcdefABCDEF", SIZE_MAX))
        *integer = strtoll(text + 2, NULL, 16);
    else if (strncmp(text, "0o", 2) == 0 && text_is_made_of(text + 2, "01234567", SIZE_MAX))
        *integer = strtoll(text + 2, NULL, 8);
    else
        return false;
    return true;
}

static bool is_decimal(const char *text)
{
    char *end;

    /* The alphabet keeps out what only strtod() knows: "nan", "infinity" and hexadecimal. */
    if (!text_is_made_of(text, DIGITS "+-.eE", SIZE_MAX))
        return false;
    (void)strtod(text, &end);
    return !*end;
}

bool scalar_is_number(const struct yaml_value *value)
{
    const char *text = plain_text(value);
    int64_t integer;

    return scalar_to_integer(value, &integer) || is_decimal(text) ||
           is_one_of(after_sign(text), ".inf", ".Inf", ".INF") ||
           is_one_of(text, ".nan", ".NaN", ".NAN");
}

bool scalar_is_boolean(const struct yaml_value *value)
{
    const char *text = plain_text(value);

    return is_one_of(text, "true", "True", "TRUE") || is_one_of(text, "false", "False", "FALSE");
}
