/* A daemon's lines go through a queue to a thread, which alone waits for the reader. When the queue
 * is full, lines are dropped until half of it is free again, and then a line says how many. */
#include "protocol/base/log.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "protocol/base/clock.h"
#include "protocol/base/json.h"
#include "protocol/base/text.h"

#define FLUSH_PATIENCE_SECONDS 3

struct queued_line {
    char *text;
    struct queued_line *prev, *next;
};

static _Atomic enum log_level lowest = LOG_LEVEL_INFO;
static _Atomic enum log_format chosen_format = LOG_FORMAT_TEXT;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool has_writer;
    struct queued_line *lines; /* the first stays here until it is written */
    size_t bytes;
    int64_t written;
    int64_t dropped;
    int64_t dropped_in_gap; /* that no line has told of yet */
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

void log_set_level(enum log_level level)
{
    lowest = level;
}

void log_set_format(enum log_format format)
{
    chosen_format = format;
}

static char *format_line(enum log_level level, const char *message)
{
    static const char *const names[] = {"debug", "info", "warning", "error"};
    struct time_text time = clock_format(clock_wall_ms());

    if (chosen_format == LOG_FORMAT_TEXT)
        return xasprintf("%s %-7s %s\n", time.text, names[level], message);

    json_object *entry = json_new_object();
    json_set_string(entry, "time", time.text);
    json_set_string(entry, "level", names[level]);
    json_set_string(entry, "message", message);
    char *line = xasprintf("%s\n", json_print(entry));
    json_object_put(entry);
    return line;
}

/* Not through stdio, whose lock a stuck write would hold against exit(). */
static bool write_line(const char *line)
{
    for (size_t left = strlen(line); left > 0;) {
        ssize_t written = write(STDERR_FILENO, line, left);

        if (written >= 0) {
            line += written;
            left -= (size_t)written;
        } else if (errno == EAGAIN) { /* whoever shares the stream has made it non-blocking */
            poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

/* With the lock held. It takes the text over. */
static void enqueue(char *text)
{
    struct queued_line *line = xcalloc(1, sizeof *line);

    line->text = text;
    queue.bytes += strlen(text);
    DL_APPEND(queue.lines, line);
    pthread_cond_broadcast(&queue.changed);
}

static void close_gap(void)
{
    char *message = xasprintf("%" PRId64 " lines of the log were dropped here, since its reader "
                              "did not keep up",
                              queue.dropped_in_gap);

    enqueue(format_line(LOG_LEVEL_ERROR, message));
    queue.dropped_in_gap = 0;
    free(message);
}

static void *write_queue(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&queue.lock);
    for (;;) {
        while (!queue.lines)
            pthread_cond_wait(&queue.changed, &queue.lock);
        struct queued_line *line = queue.lines;

        pthread_mutex_unlock(&queue.lock);
        bool is_written = write_line(line->text);
        pthread_mutex_lock(&queue.lock);

        ++*(is_written ? &queue.written : &queue.dropped);
        queue.bytes -= strlen(line->text);
        DL_DELETE(queue.lines, line);
        free(line->text);
        free(line);
        if (queue.dropped_in_gap && queue.bytes <= LOG_QUEUE_BYTES / 2)
            close_gap();
        pthread_cond_broadcast(&queue.changed);
    }
    return NULL;
}

void log_start_queue(void)
{
    struct stat status;
    sigset_t all, before;
    pthread_t writer;

    /* A file has no reader to wait for, and so it can have the last line before a crash. */
    if (fstat(STDERR_FILENO, &status) == 0 && S_ISREG(status.st_mode))
        return;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&writer, NULL, write_queue, NULL) != 0)
        allocated(NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_detach(writer);
    queue.has_writer = true;
}

void log_flush(void)
{
    struct timespec deadline;
    int64_t written = -1;
    int failure = 0;

    pthread_mutex_lock(&queue.lock);
    while (queue.lines && (!failure || written != queue.written)) {
        written = queue.written;
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        deadline.tv_sec += FLUSH_PATIENCE_SECONDS;
        failure = pthread_cond_clockwait(&queue.changed, &queue.lock, CLOCK_MONOTONIC, &deadline);
    }
    pthread_mutex_unlock(&queue.lock);
}

int64_t log_dropped_lines(void)
{
    pthread_mutex_lock(&queue.lock);
    int64_t dropped = queue.dropped;
    pthread_mutex_unlock(&queue.lock);
    return dropped;
}

static void emit(char *line)
{
    pthread_mutex_lock(&queue.lock);
    if (!queue.has_writer) {
        queue.dropped += !write_line(line);
        free(line);
    } else if (queue.dropped_in_gap || queue.bytes >= LOG_QUEUE_BYTES) {
        queue.dropped++;
        queue.dropped_in_gap++;
        free(line);
    } else {
        enqueue(line);
    }
    pthread_mutex_unlock(&queue.lock);
}

void log_line(enum log_level level, const char *format, ...)
{
    va_list arguments;

    if (level < lowest)
        return;
    va_start(arguments, format);
    char *message = xvasprintf(format, arguments);
    va_end(arguments);

    char *safe = text_one_line(message);
    emit(format_line(level, safe));
    free(safe);
    free(message);
}
