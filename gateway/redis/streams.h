/* Waits for a stream to grow. That holds up the link, so it needs one of its own. */
#pragma once

#include "gateway/redis/link.h"
#include "protocol/base/json.h"

#define STREAM_START "0-0"

/* Asks for the entries of <namespace>:<stream> after the one called `after`. The reply comes as
 * soon as there are any, and otherwise in time to show the link that Redis is alive. */
struct call *stream_await(struct link *link, const char *namespace, const char *stream,
                          const char *after, link_reply_fn *done, void *context);

/* The entries in that reply, oldest first. `*cursor` is replaced by the id of the last. */
NEVER_NULL json_object *stream_read_entries(const redisReply *reply, char **cursor);
