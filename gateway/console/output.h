/* What commands print. Text from outside cannot steer the terminal. */
#pragma once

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
