/* The members of a judge's answer. Each function leaves its result alone if the member is absent or
 * null, and fails, naming the member, if it is anything but what was asked for. */
#pragma once

#include "protocol/base/clock.h"
#include "protocol/base/json.h"

#define ANSWER_ID_BYTES 200

/* More than these is a mistake of units, not a measurement. */
#define ANSWER_MAX_TIME_MS DAY_MS
#define ANSWER_MAX_MEMORY_BYTES (1024 * GIB)

/* Fails if the member is absent or null. */
bool answer_require(json_object *object, const char *name, struct error *error);

/* Valid UTF-8, cut at `limit` bytes. The caller frees it. */
bool answer_text(json_object *object, const char *name, size_t limit, char **text,
                 struct error *error);

/* A text of 1 to ANSWER_ID_BYTES that is UTF-8 as it stands, or a whole number as text. The caller
 * frees it. */
bool answer_id(json_object *object, const char *name, char **id, struct error *error);

bool answer_number(json_object *object, const char *name, double *number, struct error *error);

/* A whole number from `min` to `max`. */
bool answer_code(json_object *object, const char *name, int min, int max, int *code,
                 struct error *error);

/* A number from 0 to `max`, rounded up. */
bool answer_amount(json_object *object, const char *name, int64_t max, int64_t *amount,
                   struct error *error);
