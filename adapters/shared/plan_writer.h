/* Writes a launcher's plan (launcher/wire.h). It blocks. */
#pragma once

#include <stdio.h>

#include "adapters/shared/launch.h"

/* Writes the plan for the launch's runs before `runs_end`, with a new key. It needs no escapes in
 * JSON, so it can go straight into a request's body. Files that other jobs will want too, and
 * the job's own beyond `inline_room_bytes`, go through the judge's cache. Unless the launch
 * `sends_pieces`, they are only named in the plan, and are listed in its `pieces`. Sets the
 * launch's error; errors in writing show in stream_close(). */
bool plan_write(struct launch *launch, FILE *body, int64_t inline_room_bytes);
