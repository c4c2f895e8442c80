#include "protocol/base/log.h"

#include <stdio.h>

#include "protocol/base/clock.h"
#include "protocol/base/json.h"
#include "protocol/base/text.h"

static enum log_level lowest = LOG_LEVEL_INFO;
static enum log_format chosen_format = LOG_FORMAT_TEXT;

void log_set_level(enum log_level level)
{
    lowest = level;
}

void log_set_format(enum log_format format)
{
    chosen_format = format;
}

static void write_json(const char *time, const char *level, const char *message)
{
    json_object *entry = json_new_object();

    json_set_string(entry, "time", time);
    json_set_string(entry, "level", level);
    json_set_string(entry, "message", message);
    fprintf(stderr, "%s\n", json_print(entry));
    json_object_put(entry);
}

void log_line(enum log_level level, const char *format, ...)
{
    static const char *const names[] = {"debug", "info", "warning", "error"};
    va_list arguments;

    if (level < lowest)
        return;
    va_start(arguments, format);
    char *message = xvasprintf(format, arguments);
    va_end(arguments);

    char *line = text_one_line(message);
    struct time_text time = clock_format(clock_wall_ms());
    if (chosen_format == LOG_FORMAT_JSON)
        write_json(time.text, names[level], line);
    else
        fprintf(stderr, "%s %-7s %s\n", time.text, names[level], line);
    free(line);
    free(message);
}
