#include "gateway/export/selection.h"

#include <fnmatch.h>
#include <string.h>

#include "protocol/base/text.h"

#define SEPARATORS ", \t\r\n"
#define DIGITS "0123456789"

typedef bool match_fn(const char *item, const char *id);

static bool is_number(const char *text)
{
    return text_is_made_of(text, DIGITS, 18);
}

static bool is_in_range(const char *item, const char *id)
{
    const char *dash = item + strspn(item, DIGITS);

    if (dash == item || *dash != '-' || !is_number(dash + 1) || !is_number(id))
        return false;
    long long number = strtoll(id, NULL, 10);

    return strtoll(item, NULL, 10) <= number && number <= strtoll(dash + 1, NULL, 10);
}

static bool fits_pattern(const char *item, const char *id)
{
    return fnmatch(item, id, FNM_CASEFOLD) == 0;
}

/* The first reading of the item that matches anything is the one that counts. */
static bool mark_item(const struct catalog *catalog, const char *item, bool *chosen)
{
    static match_fn *const readings[] = {text_equal, is_in_range, fits_pattern};
    bool found = false;

    for (size_t reading = 0; reading < COUNT_OF(readings) && !found; reading++)
        for (size_t i = 0; i < catalog->count; i++)
            if (readings[reading](item, catalog->entries[i].id))
                chosen[i] = found = true;
    return found;
}

bool selection_mark(const struct catalog *catalog, const struct string_list *lists, bool *chosen,
                    struct error *error)
{
    char *items = string_list_join(lists, ",");
    char *rest;
    char *item = strtok_r(items, SEPARATORS, &rest);
    bool ok = item || !lists->count || error_set(error, "--only names no problem");

    for (size_t i = 0; !lists->count && i < catalog->count; i++)
        chosen[i] = true;
    for (; ok && item; item = strtok_r(NULL, SEPARATORS, &rest))
        if (!mark_item(catalog, item, chosen))
            ok = error_set(error, "none of the judge's %zu problems matches \"%s\"", catalog->count,
                           item);
    free(items);
    return ok;
}
