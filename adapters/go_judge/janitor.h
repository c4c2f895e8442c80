/* go-judge keeps a file until it is deleted, and a call that is cut short may never learn the ids
 * of some. So all files of a call bear one name, `aj-gateway-OWNER-CALL-EXPIRY`, and a file is
 * litter
 *
 *   - if its owner is this backend of this gateway, and its call is not under way; or
 *   - whoever its owner is, once the judge's clock has passed the expiry.
 *
 * The owner stays the same when a daemon restarts. Each replica and `judge` command is another. */
#pragma once

#include "adapters/go_judge/go_judge.h"

NEVER_NULL struct janitor *janitor_new(const struct go_judge *service);

/* If a sweep is owed it blocks for that, a few seconds at most, since nothing would do it later.
 * One that has failed is not owed, or each dead judge would hold up the loop at a reload. */
void janitor_free(struct janitor *janitor);

/* A name for the files of a call that lasts at most this long. It is valid until it is returned. */
NEVER_NULL const char *janitor_lend_name(struct janitor *janitor, int64_t duration_ms);
void janitor_return_name(struct janitor *janitor, const char *name);

/* Sweeps in a moment, and from then on at intervals. */
void janitor_sweep_soon(struct janitor *janitor);
