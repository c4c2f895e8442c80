/* What commands print. Text from outside cannot control the terminal. */
#pragma once

#include <stdio.h>

#include "protocol/base/clock.h"
#include "protocol/base/json.h"

/* One line on standard error. */
void output_complaint(const char *format, ...) PRINTF_LIKE(1, 2);

/* One line on standard output. */
void output_line(const char *format, ...) PRINTF_LIKE(1, 2);

/* Text of many lines, on standard output and on standard error. */
void output_text(const char *text);
void output_complaints(const char *text);

/* Prints a document and frees it. */
void output_json(json_object *document);

/* Prints cells, given row by row, in aligned columns, and clears the list. */
void output_table(struct string_list *cells, size_t columns);
void output_table_to(FILE *stream, struct string_list *cells, size_t columns);

/* The members of a view, as they go into a table. What is missing is empty, 0 or false. */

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

/* How far a long command has come, on standard error: a bar on a terminal, and otherwise a line of
 * the log for each step. */

/* Before each step. */
void progress_show(size_t done, size_t total, const char *label);

/* Before anything else is printed. */
void progress_erase(void);
