/* A submission as DOMjudge wants it. */
#pragma once

#include "adapters/domjudge/domjudge.h"
#include "protocol/base/buffer.h"

/* DOMjudge's own limit is 256 KiB, unless it is changed. */
#define UPLOAD_SOURCE_BYTES (4 * MIB)

struct domjudge_upload {
    const char *problem, *language;
    char *file_name;
    char *entry_point; /* NULL if the language needs none */
    struct buffer source;
};

/* `language` is the judge's document. The upload borrows from it and from the ticket. */
bool domjudge_upload_read(struct domjudge_upload *upload, const struct ticket *ticket,
                          json_object *language, struct error *error);

/* The JSON form, which alone can carry an id. It uses `folder`. NULL on failure. */
json_object *domjudge_upload_to_json(const struct domjudge_upload *upload, const char *id,
                                     const char *folder, struct error *error);

void domjudge_upload_clear(struct domjudge_upload *upload);
