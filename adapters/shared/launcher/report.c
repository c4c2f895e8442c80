#include "adapters/shared/launcher/report.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "adapters/shared/launcher/base64.h"
#include "adapters/shared/launcher/fail.h"

static void append(struct launcher_report *report, const void *bytes, size_t length)
{
    require(write(report->fd, bytes, length) == (ssize_t)length, "write the report");
    report->length += (int64_t)length;
}

void report_add(struct launcher_report *report, struct record record, struct span bytes)
{
    record.length = bytes.length;
    append(report, &record, sizeof record);
    span_copy(bytes, report->fd);
    report->length += bytes.length;
}

/* Jobe's sandbox stops reading when it sees its child exit, even if the pipe is not empty. */
static void wait_until_read(void)
{
    int unread;

    while (ioctl(STDOUT_FILENO, FIONREAD, &unread) == 0 && unread > 0)
        usleep(500);
}

void report_send(struct launcher_report *report, const uint8_t key[WIRE_KEY_BYTES])
{
    uint8_t seal[WIRE_DIGEST_BYTES];

    span_digest(span_of_file(report->fd), key, seal);
    append(report, seal, sizeof seal);
    putchar(WIRE_REPORT_MARK);
    base64_encode(span_of_file(report->fd), stdout);
    require(fflush(stdout) == 0 && !ferror(stdout), "send the report");
    wait_until_read();
}
