/* The members of a view, as they go into a table. What is missing is empty, 0 or false. */
#pragma once

#include "protocol/base/clock.h"
#include "protocol/base/json.h"

NEVER_NULL const char *cell_text(json_object *object, const char *name);
int64_t cell_number(json_object *object, const char *name);
bool cell_flag(json_object *object, const char *name);

/* How long ago the time in that member was, in whole seconds. */
struct time_text cell_age(json_object *object, const char *name);

/* The number of items in a list, and one of them. */
size_t cell_count(json_object *object, const char *list);
json_object *cell_item(json_object *object, const char *list, size_t index);

/* Adds a cell for each text. */
void cells_add(struct string_list *cells, const char *const *texts, size_t count);
