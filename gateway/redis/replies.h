/* Redis's hashes and streams, as the JSON that operators see. */
#pragma once

#include "gateway/redis/link.h"
#include "protocol/base/json.h"

/* Names and values in turn, as HGETALL gives them. Fields that are known to be numbers or truths
 * become such, and the rest stay strings. */
NEVER_NULL json_object *reply_read_fields(const redisReply *fields);

/* Appends an object for each of a list of such hashes. */
void reply_append_hashes(json_object *array, const redisReply *hashes);

/* Names and values in turn, where each value is a JSON object. Any other value becomes {}. */
NEVER_NULL json_object *reply_read_objects(const redisReply *fields);

/* An entry of a stream: `id`, `at` and its fields. */
NEVER_NULL json_object *reply_read_entry(const redisReply *entry);
