/* Unpacks another system's archive: a ZIP, or a tar with gzip, bzip2, xz or nothing. Unlike
 * AlgoJudge's own packages it may have links and any names. The limits are those on packages. */
#pragma once

#include "protocol/base/error.h"

/* The length of a name without its ending, if that is an archive's. Otherwise 0. */
size_t unpack_stem_length(const char *name);

/* Creates `folder`, whose path must have no link in it, and writes nothing outside it. */
bool unpack_foreign(const char *path, const char *folder, struct error *error);
