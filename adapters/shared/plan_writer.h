/* Writes a launcher's plan (launcher/wire.h). It blocks. */
#pragma once

#include <stdio.h>

#include "adapters/shared/launch.h"

/* Writes the plan for the launch's runs before `runs_end`, with a new key. It needs no escapes in
 * JSON, so it can go straight into a request's body. With `uses_cache`, files that other jobs will
 * want too are only named in it, and are listed in the launch's `pieces`. Sets the launch's error;
 * errors in writing show in stream_close(). */
bool plan_write(struct launch *launch, FILE *body, bool uses_cache);
