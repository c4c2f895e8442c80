/* Redis's hashes and streams, as the JSON that operators see. */
#pragma once

#include "gateway/redis/link.h"
#include "protocol/base/json.h"

/* Names and values in turn, as HGETALL gives them. Fields that are known to be numbers, truths
 * or JSON objects become such, and the rest stay strings. */
NEVER_NULL json_object *reply_read_fields(const redisReply *fields);

/* Appends an object for each of a list of such hashes. */
void reply_append_hashes(json_object *array, const redisReply *hashes);

/* Names and values in turn, where each value is a JSON object. Any other value becomes {}. */
NEVER_NULL json_object *reply_read_objects(const redisReply *fields);

/* An entry of a stream: `id`, `at` and its fields. */
NEVER_NULL json_object *reply_read_entry(const redisReply *entry);

/* Any reply as it is, with an empty string for nil. Lists may be within lists, but no deeper. */
NEVER_NULL json_object *reply_to_json(const redisReply *reply);

#define STREAM_START "0-0"

/* Asks for the entries of <namespace>:<stream> after the one called `after`. The reply comes as
 * soon as there are any, and otherwise in time to show the link that Redis is alive. That holds
 * up the link, so it needs one of its own. */
struct call *stream_await(struct link *link, const char *namespace, const char *stream,
                          const char *after, link_reply_fn *done, void *context);

/* The entries in that reply, oldest first. `*cursor` is replaced by the id of the last. */
NEVER_NULL json_object *stream_read_entries(const redisReply *reply, char **cursor);
