#include "adapters/shared/launcher/fail.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int complaint_fd = STDERR_FILENO;

void fail(const char *action)
{
    dprintf(complaint_fd, "cannot %s%s%s", action, errno ? ": " : "", errno ? strerror(errno) : "");
    _exit(EXIT_FAILURE);
}

void fail_to(int fd)
{
    complaint_fd = fd;
}

void *allocate_array(size_t count, size_t size)
{
    void *array = calloc(count + 1, size);

    require(array != NULL, "allocate memory");
    return array;
}
