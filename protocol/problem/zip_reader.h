/* Opens a ZIP within a budget. libzip loads the whole list of entries before it says how many there
 * are, so a file with millions of them must be stopped while that list is being read. */
#pragma once

#include <stdio.h>
#include <zip.h>

#include "protocol/problem/archive.h"

struct zip_reader {
    zip_t *zip;
    FILE *file;
    int64_t size;
    int64_t budget; /* the bytes that may still be read */
    zip_error_t fault;
};

/* `reader` must stay where it is, and be closed whatever this returns. */
enum unpacking zip_reader_open(struct zip_reader *reader, const char *path, int64_t max_entries,
                               struct error *error);
void zip_reader_close(struct zip_reader *reader);

/* Whose fault it was that libzip failed. */
enum unpacking zip_reader_blame(const struct zip_reader *reader, const zip_error_t *fault);
