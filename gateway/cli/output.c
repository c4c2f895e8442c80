#include "gateway/cli/output.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>
#include <uniwidth.h>

#include "protocol/base/log.h"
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

static void print_row(FILE *stream, char *const *cells, const int *widths, size_t columns)
{
    while (columns > 1 && !*cells[columns - 1])
        columns--;
    for (size_t i = 0; i + 1 < columns; i++)
        fprintf(stream, "%s%*s", cells[i], widths[i] - width_of(cells[i]) + 2, "");
    fprintf(stream, "%s\n", cells[columns - 1]);
}

void output_table(struct string_list *cells, size_t columns)
{
    output_table_to(stdout, cells, columns);
}

void output_table_to(FILE *stream, struct string_list *cells, size_t columns)
{
    int *widths = xcalloc(columns, sizeof *widths);

    for (size_t i = 0; i < cells->count; i++) {
        char *safe = text_one_line(cells->items[i]);

        free(cells->items[i]);
        cells->items[i] = safe;
        widths[i % columns] = MAX(widths[i % columns], width_of(safe));
    }
    for (size_t i = 0; i + columns <= cells->count; i += columns)
        print_row(stream, &cells->items[i], widths, columns);
    free(widths);
    string_list_clear(cells);
}

const char *cell_text(json_object *object, const char *name)
{
    const char *text = json_member_string(object, name);

    return text ? text : "";
}

int64_t cell_number(json_object *object, const char *name)
{
    int64_t number = 0;

    json_member_int(object, name, &number);
    return number;
}

bool cell_flag(json_object *object, const char *name)
{
    bool value = false;

    return json_member_bool(object, name, &value) && value;
}

struct time_text cell_age(json_object *object, const char *name)
{
    int64_t ms = clock_wall_ms() - cell_number(object, name);

    return clock_format_duration(ms < SECOND_MS ? SECOND_MS : ms - ms % SECOND_MS);
}

size_t cell_count(json_object *object, const char *list)
{
    json_object *array = json_member(object, list, json_type_array);

    return array ? json_object_array_length(array) : 0;
}

json_object *cell_item(json_object *object, const char *list, size_t index)
{
    json_object *array = json_member(object, list, json_type_array);

    return array ? json_object_array_get_idx(array, index) : NULL;
}

void cells_add(struct string_list *cells, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        string_list_add(cells, texts[i]);
}

#define FULL_BAR "##############################"
#define BAR_WIDTH ((int)sizeof FULL_BAR - 1)

void progress_show(size_t done, size_t total, const char *label)
{
    struct winsize window;

    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0) {
        log_info("%s (%zu of %zu)", label, done + 1, total);
        return;
    }
    char *safe = text_one_line(label);
    char *line = xasprintf("[%-*.*s] %zu/%zu %s", BAR_WIDTH, (int)(BAR_WIDTH * done / total),
                           FULL_BAR, done, total, safe);
    char *cut = text_clean(line, strlen(line), window.ws_col ? window.ws_col - 1U : SIZE_MAX);

    /* A line that wraps could not be drawn over. */
    fprintf(stderr, "\r%s\033[K", cut);
    free(cut);
    free(line);
    free(safe);
}

void progress_erase(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}
