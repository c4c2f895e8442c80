/* go-judge keeps a file until it is deleted, and a call that is cut short may never learn the ids
 * of some. So all files of a call bear one name, `aj-gateway-OWNER-CALL-EXPIRY`, and a file is
 * stale, and to be deleted,
 *
 *   - if its owner is this backend of this gateway, and its call is not under way; or
 *   - whoever its owner is, once the judge's clock has passed the expiry.
 *
 * The owner stays the same when a daemon restarts. Each replica and `judge` command is another. */
#pragma once

#include "adapters/go_judge/go_judge.h"

NEVER_NULL struct go_judge_cleanup *cleanup_new(struct go_judge *service);

/* The judge `is_cleaning_up` from the asking for a sweep until one has been tried, so only a
 * process that is ending frees it in that time. It then waits for the sweep, a few seconds at most.
 */
void cleanup_free(struct go_judge_cleanup *cleanup);

/* A name for the files of a call that lasts at most this long. It is valid until it is returned. */
NEVER_NULL const char *cleanup_reserve_name(struct go_judge_cleanup *cleanup, int64_t duration_ms);
void cleanup_release_name(const char *name);

/* Sweeps in a moment, and from then on at intervals. */
void cleanup_sweep_soon(struct go_judge_cleanup *cleanup);
