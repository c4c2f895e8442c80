/* A job as the Server hands it over. */
#pragma once

#include "protocol/base/json.h"
#include "protocol/base/sha256.h"

struct stored_file {
    const char *id; /* NULL if there is no such file */
    struct sha256 sha256;
};

/* Borrows `id`. Either text may be NULL; false leaves `file` without an id. */
bool stored_file_read(struct stored_file *file, const char *id, const char *sha256);

/* It owns all that it points to. Ten thousand can be held, so the parsed document is not kept. */
struct claim {
    char *rest;    /* the text of the document, less what claim_write() has from the members */
    char *strings; /* one after another */
    char *new_token;
    const char *job_id;
    const char *lease_token;
    const char *submission_id;
    const char *problem_type;
    const char *language; /* may be NULL */
    const char *file_name;
    struct stored_file source;
    struct stored_file package;
    json_object *props;   /* only to be printed: its members may not be there to read */
    json_object *problem; /* the document's members that say which problem it is */
    json_object *problem_version_props;
    json_object *config;
    const char *defect; /* if set, why the job can only be reported as a failure */
};

/* False if it names no job and lease, so that nothing can even be reported. */
bool claim_read(struct claim *claim, json_object *document, struct json_cache *cache);

/* The whole document again, for the caller to free. */
NEVER_NULL char *claim_write(const struct claim *claim);

/* The other pointers stay valid. */
void claim_replace_token(struct claim *claim, const char *lease_token);

void claim_clear(struct claim *claim);
