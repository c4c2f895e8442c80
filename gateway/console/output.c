#include "gateway/console/output.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <uniwidth.h>

#include "protocol/base/text.h"

static PRINTF_LIKE(3, 0) void print_line(FILE *stream, const char *prefix, const char *format,
                                         va_list arguments)
{
    char *text = xvasprintf(format, arguments);
    char *line = text_one_line(text);

    fprintf(stream, "%s%s\n", prefix, line);
    free(line);
    free(text);
}

void output_complaint(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_line(stderr, "aj-gateway: ", format, arguments);
    va_end(arguments);
}

void output_line(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_line(stdout, "", format, arguments);
    va_end(arguments);
}

static void print_lines(void (*print)(const char *format, ...), const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n");

        print("%.*s", (int)length, text);
        text += length + (text[length] == '\n');
    }
}

void output_text(const char *text)
{
    print_lines(output_line, text);
}

void output_complaints(const char *text)
{
    print_lines(output_complaint, text);
}

void output_json(json_object *document)
{
    /* JSON allows some control characters as they are, and reads the line's escapes for them. */
    output_line("%s", json_print(document));
    json_object_put(document);
}

static int width_of(const char *text)
{
    return u8_strwidth((const uint8_t *)text, "UTF-8");
}

static void print_row(char *const *cells, const int *widths, size_t columns)
{
    while (columns > 1 && !*cells[columns - 1])
        columns--;
    for (size_t i = 0; i + 1 < columns; i++)
        printf("%s%*s", cells[i], widths[i] - width_of(cells[i]) + 2, "");
    puts(cells[columns - 1]);
}

void output_table(struct string_list *cells, size_t columns)
{
    int *widths = xcalloc(columns, sizeof *widths);

    for (size_t i = 0; i < cells->count; i++) {
        char *safe = text_one_line(cells->items[i]);

        free(cells->items[i]);
        cells->items[i] = safe;
        widths[i % columns] = MAX(widths[i % columns], width_of(safe));
    }
    for (size_t i = 0; i + columns <= cells->count; i += columns)
        print_row(&cells->items[i], widths, columns);
    free(widths);
    string_list_clear(cells);
}
