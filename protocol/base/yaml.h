/* A YAML document as a tree that remembers its lines. */
#pragma once

#include "protocol/base/error.h"

#define YAML_MAX_DEPTH 32
#define YAML_MAX_NODES 200000 /* with aliases expanded */

enum yaml_kind {
    YAML_KIND_SCALAR,
    YAML_KIND_LIST,
    YAML_KIND_MAP
};

struct yaml_value {
    enum yaml_kind kind;
    int line;            /* from 1; for a member of a map, the line of its key */
    char *key;           /* for a member of a map */
    char *text;          /* of a scalar */
    bool plain;          /* a scalar without quotes, which may mean a number, a boolean or null */
    char *unused_anchor; /* of a plain scalar; without an alias, it may be meant as part of the text
                          */
    struct yaml_value *children;
    size_t count;
};

/* Reads one document, with or without a BOM or CRLF. An empty one is a null scalar. Refused: a key
 * that is repeated or is no scalar, a tag that is not one of YAML's own, a NUL, a second document,
 * and more than the limits above. On failure it returns NULL and sets `*line`. */
struct yaml_value *yaml_read(const char *bytes, size_t length, int *line, struct error *error);
void yaml_value_free(struct yaml_value *root);

/* NULL unless `map` is a map with that key. */
const struct yaml_value *yaml_member(const struct yaml_value *map, const char *key);
bool yaml_is_null(const struct yaml_value *value);
