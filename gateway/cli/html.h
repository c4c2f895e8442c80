/* The parts of a page that needs no script and no other file. Every text is escaped. */
#pragma once

#include "protocol/base/buffer.h"
#include "protocol/base/clock.h"
#include "protocol/base/json.h"

/* <tag>text</tag>. */
void html_element(struct buffer *page, const char *tag, const char *format, ...) PRINTF_LIKE(3, 4);

/* Cells are given row by row, the headings first, and the list is cleared. With no other row it
 * says `empty` instead, unless that is NULL. */
void html_table(struct buffer *page, struct string_list *cells, size_t columns, const char *empty);

/* In the machine's own time zone. */
struct time_text html_time(int64_t wall_ms);

struct html_plot {
    const char *title;
    const char *fields[2]; /* of a point: one for the bars, and one for the marks */
    const char *labels[2];
    enum {
        PLOT_AMOUNT,
        PLOT_PER_MINUTE,
        PLOT_DURATION,
    } unit;
};

/* `figures` is a document of VIEW_FIGURES. */
void html_plot(struct buffer *page, const struct html_plot *plot, json_object *figures);
