/* The digest of a piece of a file, by which a judge's cache knows it. Those of files that many jobs
 * send are remembered, so that a package's inputs are not read for each job. Any thread may call.
 */
#pragma once

#include "adapters/shared/launch.h"

bool piece_digest(const struct cached_piece *piece, uint8_t digest[WIRE_DIGEST_BYTES],
                  struct error *error);

/* The same for a file that is never rewritten. */
bool piece_digest_once(const struct cached_piece *piece, uint8_t digest[WIRE_DIGEST_BYTES],
                       struct error *error);
