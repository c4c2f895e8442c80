/* `judge PACKAGE`, with no source: checks the package, and judges its model solutions. */
#pragma once

#include "gateway/evaluate/evaluate.h"

typedef void package_checked_fn(void *context, bool ok);

/* `job` is a request that lacks only a source and its language, and is borrowed. The report is
 * printed before `done` is called. */
struct call *package_check_start(const struct evaluation_request *job, bool json,
                                 package_checked_fn *done, void *context);
