/* Reads a launcher's report (launcher/wire.h) from a judge's answer. It blocks. */
#pragma once

#include "adapters/shared/launch.h"
#include "protocol/base/buffer.h"

/* An answer may be too large to parse in memory, but nearly all of it is the report: a JSON string
 * that starts with a mark. This decodes what follows the mark into a file in place of the answer,
 * and adds all else to `rest`. Sets the launch's error. */
bool report_extract(struct launch *launch, struct buffer *rest);

/* Checks the seal of that file, and moves the launch on by its records: damage, the build, the
 * program and each run. Sets the launch's error unless it is OUTCOME_DONE. */
enum outcome report_read(struct launch *launch, bool is_enciphered);
