#include "adapters/shared/launcher/span.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/shared/launcher/blake2b.h"
#include "adapters/shared/launcher/fail.h"

int span_new_file(void)
{
    char name[] = "scratch-XXXXXX";
    int fd = mkostemp(name, O_CLOEXEC);

    require(fd >= 0 && unlink(name) == 0, "create a scratch file");
    return fd;
}

struct span span_of_file(int fd)
{
    struct stat status;

    require(fstat(fd, &status) == 0, "measure a file");
    return (struct span){fd, 0, status.st_size};
}

size_t span_take(struct span *span, uint8_t *bytes, size_t room)
{
    ssize_t length = MIN(span->length, (ssize_t)room);

    require(pread(span->fd, bytes, (size_t)length, span->offset) == length, "read a file");
    span->offset += length;
    span->length -= length;
    return (size_t)length;
}

void span_copy(struct span span, int to_fd)
{
    off_t end = span.offset + span.length;

    for (off_t at = span.offset; at < end;)
        require(sendfile(to_fd, span.fd, &at, (size_t)(end - at)) > 0, "copy a file");
}

void span_digest(struct span span, const uint8_t *key, uint8_t digest[WIRE_DIGEST_BYTES])
{
    uint8_t bytes[16384];
    struct blake2b hash;

    blake2b_start(&hash, key);
    while (span.length > 0)
        blake2b_add(&hash, bytes, span_take(&span, bytes, sizeof bytes));
    blake2b_finish(&hash, digest);
}
