#include "protocol/base/string_list.h"

#include <string.h>

#include "protocol/base/buffer.h"

static void append(struct string_list *list, char *text)
{
    /* The room doubles whenever the count reaches a power of two, so no capacity is kept. */
    if ((list->count & (list->count - 1)) == 0)
        list->items = xreallocarray(list->items, list->count * 2 + 2, sizeof *list->items);
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void string_list_add(struct string_list *list, const char *text)
{
    append(list, xstrdup(text));
}

void string_list_add_all(struct string_list *list, const struct string_list *more)
{
    for (size_t i = 0; i < more->count; i++)
        string_list_add(list, more->items[i]);
}

void string_list_printf(struct string_list *list, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    append(list, xvasprintf(format, arguments));
    va_end(arguments);
}

void string_list_remove(struct string_list *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i], text) == 0) {
            free(list->items[i]);
            memmove(&list->items[i], &list->items[i + 1], (list->count-- - i) * sizeof(char *));
            return;
        }
    }
}

bool string_list_has(const struct string_list *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

bool string_list_equal(const struct string_list *a, const struct string_list *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    return true;
}

char *string_list_join(const struct string_list *list, const char *separator)
{
    struct buffer joined = {0};

    for (size_t i = 0; i < list->count; i++)
        buffer_printf(&joined, "%s%s", i ? separator : "", list->items[i]);
    return buffer_take(&joined);
}

void string_list_clear(struct string_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct string_list){0};
}
