#include "gateway/cli/html.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "gateway/cli/output.h"
#include "protocol/base/text.h"

static void add_escaped(struct buffer *page, const char *text)
{
    char *line = text_one_line(text); /* the page may be written to a terminal */

    for (const char *rest = line; *rest; rest++) {
        if (strchr("&<>\"'", *rest))
            buffer_printf(page, "&#%d;", *rest);
        else
            buffer_add(page, rest, 1);
    }
    free(line);
}

void html_element(struct buffer *page, const char *tag, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    buffer_printf(page, "<%s>", tag);
    add_escaped(page, text);
    buffer_printf(page, "</%s>\n", tag);
    free(text);
}

void html_table(struct buffer *page, struct string_list *cells, size_t columns, const char *empty)
{
    if (cells->count > columns) {
        buffer_add_text(page, "<div class=\"rows\"><table>\n");
        for (size_t i = 0; i < cells->count; i++) {
            buffer_add_text(page, i % columns == 0 ? "<tr>" : "");
            html_element(page, i < columns ? "th" : "td", "%s", cells->items[i]);
            buffer_add_text(page, i % columns == columns - 1 ? "</tr>" : "");
        }
        buffer_add_text(page, "</table></div>\n");
    } else if (empty) {
        html_element(page, "p", "%s", empty);
    }
    string_list_clear(cells);
}

struct time_text html_time(int64_t wall_ms)
{
    time_t seconds = wall_ms / SECOND_MS;
    struct time_text time = {""};
    struct tm fields;

    if (localtime_r(&seconds, &fields))
        strftime(time.text, sizeof time.text, "%F %T", &fields);
    return time;
}

/* Negative if the point has none. */
static double value_of(const struct html_plot *plot, json_object *point, size_t series)
{
    double value = -1;

    if (!json_member_number(point, plot->fields[series], &value) || plot->unit != PLOT_PER_MINUTE)
        return value;
    return value * MINUTE_MS / (double)MAX(cell_number(point, "spanMs"), SECOND_MS);
}

static double find_top(const struct html_plot *plot, json_object *figures)
{
    double top = 1;

    for (size_t i = 0; i < cell_count(figures, "points"); i++)
        for (size_t series = 0; series < COUNT_OF(plot->fields); series++)
            top = fmax(top, value_of(plot, cell_item(figures, "points", i), series));
    return ceil(top);
}

/* In a box of 100 by 100, which is stretched. */
static void add_series(struct buffer *page, const struct html_plot *plot, json_object *figures,
                       size_t series, double top)
{
    int64_t since = cell_number(figures, "since");
    double range_ms = (double)MAX(cell_number(figures, "until") - since, 1);
    double width = (double)cell_number(figures, "stepMs") * 100 / range_ms;

    buffer_printf(page, "<path class=\"%s\" d=\"", series ? "marks" : "bars");
    for (size_t i = 0; i < cell_count(figures, "points"); i++) {
        json_object *point = cell_item(figures, "points", i);
        double value = value_of(plot, point, series);
        double right = (double)(cell_number(point, "at") - since) * 100 / range_ms;

        if (value > 0)
            buffer_printf(page, "M%.2f,%.1fH%.2f", right - width, 100 - value * 100 / top, right);
        if (value > 0 && !series)
            buffer_printf(page, "V100H%.2fZ", right - width);
    }
    buffer_add_text(page, "\"/>\n");
}

void html_plot(struct buffer *page, const struct html_plot *plot, json_object *figures)
{
    double top = find_top(plot, figures);

    buffer_add_text(page, "<figure><figcaption>");
    html_element(page, "b", "%s", plot->title);
    html_element(page, "span", "%s", plot->labels[0]);
    html_element(page, "span", "%s", plot->labels[1]);
    buffer_add_text(page, "</figcaption>\n");
    if (plot->unit == PLOT_DURATION)
        html_element(page, "small", "%s", clock_format_duration((int64_t)top).text);
    else
        html_element(page, "small", "%.0f", top);
    buffer_add_text(page, "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">\n");
    for (size_t series = 0; series < COUNT_OF(plot->fields); series++)
        add_series(page, plot, figures, series, top);
    buffer_add_text(page, "</svg>\n<div class=\"axis\">");
    html_element(page, "small", "%s", html_time(cell_number(figures, "since")).text);
    html_element(page, "small", "%s", html_time(cell_number(figures, "until")).text);
    buffer_add_text(page, "</div></figure>\n");
}
