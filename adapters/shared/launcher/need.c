#include "adapters/shared/launcher/need.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int complaint_fd = STDERR_FILENO;

void give_up(const char *action)
{
    dprintf(complaint_fd, "cannot %s%s%s", action, errno ? ": " : "", errno ? strerror(errno) : "");
    _exit(EXIT_FAILURE);
}

void give_up_to(int fd)
{
    complaint_fd = fd;
}

void *need_array(size_t count, size_t size)
{
    void *array = calloc(count + 1, size);

    need(array != NULL, "allocate memory");
    return array;
}
