/* Sources that have compiled on a grader, one for each problem and language. They are kept in
 * memory only, and the one that was used longest ago makes room for a new one. */
#pragma once

#include "protocol/base/buffer.h"
#include "protocol/base/json.h"
#include "protocol/base/sha256.h"

#define GOOD_SOURCE_BYTES (64 * KIB) /* the text and the props together */

/* With all else of the participant's that a judge could need to build it. It owns its members. */
struct good_source {
    struct buffer text;
    char *file_name;
    json_object *props; /* may be NULL */
};

struct good_source good_source_copy(const struct good_source *source);
void good_source_clear(struct good_source *source);

NEVER_NULL struct good_sources *good_sources_new(void);
void good_sources_free(struct good_sources *sources);

/* Takes `source` over, and leaves it zeroed. */
void good_sources_put(struct good_sources *sources, const struct sha256 *key,
                      struct good_source *source);

/* NULL if there is none. It lasts until the next one is put. */
const struct good_source *good_sources_find(struct good_sources *sources, const struct sha256 *key);
