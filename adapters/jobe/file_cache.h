/* Jobe's file cache. Anyone who knows an id can replace its file, and Jobe may drop one, so nothing
 * is remembered about it: a request is tried first, and its pieces are uploaded when that fails. */
#pragma once

#include "adapters/shared/launcher_driver.h"

/* The dialect's `upload_pieces`. The launch must have at least one piece. */
struct call *jobe_upload_pieces(struct launcher_judge *judge, struct launch *launch,
                                outcome_fn *done, void *context);
