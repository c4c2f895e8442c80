/* `output-only@1`: the submission is the answers themselves, so nothing runs. */
#pragma once

#include "protocol/problem/package.h"
#include "protocol/runner/result.h"

/* Blocks. `folder` is empty, and the caller removes it. The result may be a failure. False means
 * trouble on this machine, and no result. */
bool output_only_judge(const struct package *package, const char *path, const char *file_name,
                       const char *folder, struct result *result, struct error *error);
