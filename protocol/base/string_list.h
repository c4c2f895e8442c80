/* A list that owns its strings. A zeroed list is empty; otherwise NULL follows the last item, as
 * in argv. */
#pragma once

#include <stdbool.h>

#include "protocol/base/memory.h"

struct string_list {
    char **items;
    size_t count;
};

void string_list_add(struct string_list *list, const char *text);
void string_list_add_all(struct string_list *list, const struct string_list *more);
void string_list_printf(struct string_list *list, const char *format, ...) PRINTF_LIKE(2, 3);
void string_list_remove(struct string_list *list, const char *text); /* if it is there */
bool string_list_has(const struct string_list *list, const char *text);
bool string_list_equal(const struct string_list *a, const struct string_list *b);
NEVER_NULL char *string_list_join(const struct string_list *list, const char *separator);
void string_list_clear(struct string_list *list);
