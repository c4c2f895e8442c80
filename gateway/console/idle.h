/* The --wait of `pause` and `drain`. */
#pragma once

#include "gateway/console/visit.h"

/* Waits until a drained backend has no busy slot or, with NULL, until a paused pool holds no job,
 * and shows what is left. False, after saying why, if waiting is in vain. */
bool idle_await(struct visit *visit, const char *backend);
