/* Jobe's file cache. Anyone who knows an id can replace its file, and Jobe may drop one, so nothing
 * is remembered about it: a request is tried first, and the cache is restocked when that fails. */
#pragma once

#include "adapters/jobe/batch.h"

/* Uploads the batch's damaged pieces; if it has none, those that Jobe lacks. The batch must have
 * at least one piece. */
struct call *cache_restock(struct jobe *jobe, struct batch *batch, outcome_fn *done, void *context);
