/* A ZIP for a judge. It is not compressed, so that neither end spends time on it. */
#pragma once

#include "protocol/base/error.h"

struct zip_member {
    const char *name;
    const char *bytes;
    size_t length;
    const char *path; /* a file that is taken in place of `bytes` */
};

/* Keeps the order of the members, and blocks. */
bool zip_writer_write(const char *path, const struct zip_member *members, size_t count,
                      struct error *error);
