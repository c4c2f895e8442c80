/* Unpacks a package into a new folder, off the loop. */
#pragma once

#include "gateway/jobs/inventory.h"
#include "protocol/base/call.h"
#include "protocol/base/loop.h"
#include "protocol/base/sha256.h"
#include "protocol/problem/archive.h"

struct unpacked {
    bool stale; /* the archive was not the one asked for, and has been removed */
    enum unpacking status;
    char *root;   /* holds the next two; the callback's to remove, also after a failure */
    char *folder; /* the package's files */
    char *builds_folder;
    struct inventory *inventory; /* of `root`; the callback may take it */
    int64_t bytes;
    struct error error;
};

typedef void unpacked_fn(void *context, struct unpacked *unpacked);

/* With a checksum, the archive is verified first. */
struct call *unpack_package(struct loop *loop, const char *archive, const struct sha256 *to_verify,
                            const char *parent_folder, unpacked_fn *done, void *context);
