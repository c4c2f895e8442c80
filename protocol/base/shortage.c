#include "protocol/base/shortage.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "protocol/base/clock.h"

/* More than one call needs, since the one that failed has given its own back. */
#define FEW_DESCRIPTORS 8

static _Atomic int64_t last_ms = INT64_MIN;

void shortage_note_now(void)
{
    last_ms = clock_steady_ms();
}

void shortage_note(int cause)
{
    switch (cause) {
    case EMFILE:
    case ENFILE:
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
    case EROFS:
    case EIO:
    case ENOMEM:
    case EAGAIN: /* no more processes */
        shortage_note_now();
        break;
    default:
        break;
    }
}

bool shortage_of_descriptors(void)
{
    int taken[FEW_DESCRIPTORS];
    int count = 0;

    while (count < FEW_DESCRIPTORS && (taken[count] = eventfd(0, EFD_CLOEXEC)) >= 0)
        count++;
    int cause = errno;

    for (int i = 0; i < count; i++)
        close(taken[i]);
    errno = cause;
    return count < FEW_DESCRIPTORS;
}

bool shortage_since(int64_t steady_ms)
{
    return last_ms >= steady_ms;
}
