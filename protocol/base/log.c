#include "protocol/base/log.h"

#include <stdio.h>

#include "protocol/base/clock.h"
#include "protocol/base/text.h"

static enum log_level lowest = LOG_LEVEL_INFO;

void log_set_level(enum log_level level)
{
    lowest = level;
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
    fprintf(stderr, "%s %-7s %s\n", clock_format(clock_wall_ms()).text, names[level], line);
    free(line);
    free(message);
}
