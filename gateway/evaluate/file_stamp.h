/* Tells whether a file in the work folder is still as the gateway left it, by its size and time. A
 * cleaner or a full disk can change one, and a participant would get the blame. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "protocol/base/error.h"

struct file_stamp {
    int64_t size; /* -1 if there was no file */
    int64_t changed_ns;
};

struct file_stamp file_stamp_of(const struct stat *status);
struct file_stamp file_stamp_take(const char *path);
bool file_stamp_check(const struct file_stamp *stamp, const char *path, struct error *damage);
