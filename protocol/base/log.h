/* One line on standard error for each event, whatever bytes the arguments hold. */
#pragma once

#include "protocol/base/memory.h"

#define LOG_QUEUE_BYTES (4 * MIB)

enum log_level {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR
};

enum log_format {
    LOG_FORMAT_TEXT,
    LOG_FORMAT_JSON /* {time, level, message} */
};

/* Lines below this level are dropped. The default is info. */
void log_set_level(enum log_level level);

/* The default is text. */
void log_set_format(enum log_format format);

/* From now on no line waits for the reader of standard error. Call it once, before any thread
 * starts, and log_flush() before the exit. */
void log_start_queue(void);

/* Returns when every line is written, or the reader has taken none for a few seconds. */
void log_flush(void);

/* Those that found the queue full, or could not be written. */
int64_t log_dropped_lines(void);

void log_line(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

#define log_debug(...) log_line(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_line(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(...) log_line(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_error(...) log_line(LOG_LEVEL_ERROR, __VA_ARGS__)
