/* Stands in for the HTTP client and for child processes, with a script of answers. Each is a part:
 *
 *   STATUS PATTERN [LOCATION]
 *   the body, which may have placeholders
 *
 * A request gets the first unused answer whose PATTERN is in its METHOD:URL, and without one a
 * broken connection. A process asks as "command", and STATUS is its exit code. */
#pragma once

#include "tests/fuzz/support/fuzz.h"

/* Every request must be for this. */
#define FAKE_JUDGE_URL "http://judge.invalid"

/* Borrows the script. */
void fake_judge_start(struct input script);
