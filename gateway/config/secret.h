/* A secret that is kept in a file of its own. */
#pragma once

#include "gateway/config/entry.h"

#define SECRET_MAX_FILE_BYTES (64 * KIB)

/* The one line of the file that the entry names. The caller frees it. */
char *secret_read_file(const struct entry *entry);

/* `text` without a BOM or final blank lines. NULL unless that leaves one line; the error names
 * `source`. */
char *secret_only_line(const char *source, const char *text, size_t size, struct error *error);
