/* Calibration trials, taken one at a time and only while the Server has no job for us. They are not
 * kept in Redis: a manager waits two minutes for one at most, and can ask again. */
#pragma once

#include "gateway/jobs/intake.h"

NEVER_NULL struct trials *trials_new(struct jobs *jobs, const struct intake *intake);

bool trials_are_idle(const struct trials *trials);

/* {trialId, state, claimedAt, owner} of the one under way, or NULL. */
json_object *trials_describe(const struct trials *trials);

/* Abandons the trial under way, since the Server takes none back. */
void trials_free(struct trials *trials);
