/* The ZIP that the Client's "Import from a file" reads: `algojudge-bundle@1`. */
#pragma once

#include "gateway/cli/export/draft.h"

/* Fails at once if `path` could not be written. Nothing is there until bundle_write(). */
struct bundle *bundle_new(const char *path, struct error *error);

/* Whether the Client could still import it with this draft. */
bool bundle_has_room(const struct bundle *bundle, const struct draft *draft, struct error *error);

/* The draft's files must stay on disk until it is written. */
bool bundle_add(struct bundle *bundle, const struct draft *draft, struct error *error);

/* Replaces the file whole, or not at all. */
bool bundle_write(struct bundle *bundle, struct error *error);

/* NULL is allowed. */
void bundle_free(struct bundle *bundle);
