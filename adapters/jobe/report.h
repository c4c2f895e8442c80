/* The launcher's report (shared/launcher/wire.h), on the gateway's side. */
#pragma once

#include "adapters/jobe/batch.h"

/* Checks the seal, and then takes in the records: damage, the build, the program, and each run,
 * whose output goes to batch_output_path(). It blocks. Sets the batch's error unless it is done. */
enum outcome batch_read_report(struct batch *batch, const char *path);
