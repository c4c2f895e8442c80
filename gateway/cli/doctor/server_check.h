/* Asks the Server what it thinks of this Runner. It never claims. It registers only a known key
 * that is not approved, and only while no gateway runs, since that would replace its problem types.
 */
#pragma once

#include "gateway/config/config.h"
#include "protocol/base/json.h"
#include "protocol/runner/identity.h"

#define GENERATION_WITHOUT_TAGS "before 0.1"

/* Runs a loop of its own, and gives {url, reachable, generation, approval, revoked?, fingerprint?}.
 * `identity` is NULL without a key. */
json_object *server_check(const struct config *config, const struct identity *identity,
                          json_object *findings);
