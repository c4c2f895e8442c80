/* What `doctor` has to say: a JSON array of {level, subject, message, remedy}. The
 * remedy is empty if the message has its own. */
#pragma once

#include "protocol/base/json.h"

/* A problem keeps jobs from being judged, or from being judged justly. */
void findings_problem(json_object *findings, const char *subject, const char *remedy,
                      const char *format, ...) PRINTF_LIKE(4, 5);
void findings_warning(json_object *findings, const char *subject, const char *remedy,
                      const char *format, ...) PRINTF_LIKE(4, 5);

bool findings_have_problem(json_object *findings);
