/* From a run that has ended, and its report, to a result. */
#pragma once

#include "adapters/ejudge/report.h"
#include "adapters/ejudge/runs.h"

/* Whether the run's status is a verdict at all. */
bool grade_check(const struct ejudge_run *run, struct error *error);

/* Replaces `result`. The status and the score are the run's, since a judge can change those by
 * hand and leave the report as it was. */
bool grade_run(const struct ejudge_run *run, const struct report *report, struct result *result,
               struct error *error);
