#include "gateway/daemon/supervisor.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "protocol/base/log.h"
#include "protocol/base/timer.h"

#define US_PER_MS 1000
#define FEEDS_PER_TIMEOUT 4

struct watchdog {
    struct timer *timer;
    int64_t interval_ms;
};

static void notify(const char *message)
{
    const char *name = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = name ? strlen(name) : 0;

    if (length == 0)
        return;
    if (length > sizeof address.sun_path) {
        log_warning("cannot notify systemd: NOTIFY_SOCKET is too long for a socket's name");
        return;
    }
    memcpy(address.sun_path, name, length);
    if (name[0] == '@')
        address.sun_path[0] = '\0'; /* an abstract name */

    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0 || sendto(fd, message, strlen(message), 0, (struct sockaddr *)&address, size) < 0)
        log_warning("cannot notify systemd at %s: %s", name, strerror(errno));
    if (fd >= 0)
        close(fd);
}

void supervisor_ready(void)
{
    notify("READY=1");
}

void supervisor_reloading(void)
{
    notify("RELOADING=1");
}

void supervisor_stopping(int64_t needed_ms)
{
    char *message = xasprintf("STOPPING=1\nEXTEND_TIMEOUT_USEC=%" PRId64, needed_ms * US_PER_MS);

    notify(message);
    free(message);
}

static void feed_watchdog(void *context)
{
    struct watchdog *watchdog = context;

    notify("WATCHDOG=1");
    timer_set(watchdog->timer, watchdog->interval_ms);
}

struct watchdog *watchdog_new(struct loop *loop)
{
    const char *timeout_us = getenv("WATCHDOG_USEC"), *pid = getenv("WATCHDOG_PID");
    int64_t interval_ms =
        timeout_us ? strtoll(timeout_us, NULL, 10) / US_PER_MS / FEEDS_PER_TIMEOUT : 0;

    if (interval_ms <= 0 || (pid && strtoll(pid, NULL, 10) != getpid()))
        return NULL;
    struct watchdog *watchdog = xcalloc(1, sizeof *watchdog);
    *watchdog = (struct watchdog){timer_new(loop, feed_watchdog, watchdog), interval_ms};
    timer_make_urgent(watchdog->timer);
    timer_set(watchdog->timer, interval_ms);
    return watchdog;
}

void watchdog_free(struct watchdog *watchdog)
{
    if (watchdog)
        timer_free(watchdog->timer);
    free(watchdog);
}
