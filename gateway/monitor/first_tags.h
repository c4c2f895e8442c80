/* The Server takes a Runner's tags at its first registration only, and never says which it has. So
 * the gateway notes them in `state_dir`, to know when a change in the configuration has no effect.
 */
#pragma once

#include "gateway/config/config.h"

#define FIRST_TAGS_FILE "registered-tags"

/* A zeroed one has not been compared. */
struct first_tags {
    bool is_compared;
    char *others; /* the tags that were registered, if the configuration has different ones */
};

/* For a key that the Server knows. If nothing is noted for it, the present tags are taken to be the
 * Server's. It does nothing once it has compared. */
void first_tags_compare(struct first_tags *tags, const struct config *config,
                        const char *fingerprint);

/* The next comparison reads the file again. */
void first_tags_clear(struct first_tags *tags);
