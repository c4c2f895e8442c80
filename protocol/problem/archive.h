/* Unpacks a ZIP from outside, under the official Runner's rules. It blocks, and streams. */
#pragma once

#include "protocol/base/error.h"

struct archive_limits {
    int64_t entries;
    int64_t file_bytes;
    int64_t total_bytes;
    int64_t ratio; /* unpacked to packed */
};

extern const struct archive_limits package_archive_limits;

enum unpacking {
    UNPACKING_DONE,
    UNPACKING_REFUSED, /* the archive's fault: it will never unpack */
    UNPACKING_FAILED,  /* this machine's fault, such as a full disk */
};

/* `folder` exists and is empty. The files come out read-only. Unless all went well, the caller
 * removes what is left. */
enum unpacking archive_unpack(const char *path, const char *folder,
                              const struct archive_limits *limits, int64_t *unpacked_bytes,
                              struct error *error);

/* Whether a file or folder of an archive may have this name. */
bool archive_check_name(const char *name, struct error *error);
