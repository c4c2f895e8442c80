/* What a job's history keeps for an appeal: exactly what was judged, under which limits, and how
 * each test ended. It quotes nothing that the participant or the program wrote. */
#pragma once

#include "protocol/runner/claim.h"

/* {sourceSha256?, packageSha256?, problemVersionId?} */
NEVER_NULL json_object *evidence_of_claim(const struct claim *claim);

/* Adds `limits` and `outcomes` to the facts, as far as a result's details have them. `outcomes` has
 * the names of the tests under each way to end: {"passed": "1a 1b", "timeLimit": "2a"}. `details`
 * may be NULL, or a judge's own document of any shape. */
void evidence_add_tests(json_object *facts, const char *details);
