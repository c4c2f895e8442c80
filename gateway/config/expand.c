#include "gateway/config/expand.h"

#include <ctype.h>
#include <string.h>

#include "protocol/base/buffer.h"
#include "protocol/base/text.h"

bool is_variable_name(const char *text)
{
    return text_is_made_of(text, TEXT_ALPHANUMERIC "_", SIZE_MAX) && !isdigit((unsigned char)*text);
}

/* `name` is what stood between the braces, and is cut where its default starts. */
static bool add_variable(struct buffer *expanded, char *name, struct error *error)
{
    char *fallback = strstr(name, ":-");

    if (fallback) {
        *fallback = '\0';
        fallback += strlen(":-");
    }
    if (!is_variable_name(name) || (fallback && strstr(fallback, "${")))
        return error_set(error, "has a ${…} that is neither ${NAME} nor ${NAME:-default}");

    const char *value = getenv(name);
    if (fallback && (!value || !*value))
        value = fallback;
    if (!value)
        return error_set(error, "uses the environment variable %s, which is not set", name);
    buffer_add_text(expanded, value);
    return true;
}

/* Adds the reference, escape or byte that `*rest` starts with, and moves past it. */
static bool add_next(struct buffer *expanded, const char **rest, struct error *error)
{
    const char *start = *rest;

    if (strncmp(start, "$${", 3) == 0) {
        buffer_add_text(expanded, "${");
        *rest += 3;
        return true;
    }
    if (strncmp(start, "${", 2) != 0) {
        buffer_add(expanded, (*rest)++, 1);
        return true;
    }

    const char *end = strchr(start, '}');
    if (!end)
        return error_set(error, "has a ${ that is never closed");
    char *reference = xstrndup(start + 2, (size_t)(end - start - 2));
    bool ok = add_variable(expanded, reference, error);
    free(reference);
    *rest = end + 1;
    return ok;
}

char *expand_variables(const char *text, struct error *error)
{
    struct buffer expanded = {0};

    while (*text) {
        if (!add_next(&expanded, &text, error)) {
            buffer_clear(&expanded);
            return NULL;
        }
    }
    return buffer_take(&expanded);
}
