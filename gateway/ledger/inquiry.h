/* Redis, for a command that runs beside the daemon. An inquiry has a loop of its own, and each
 * function runs it until Redis has answered. One that fails says why, and the next connects again.
 * Nothing is created in `state_dir`. */
#pragma once

#include "gateway/ledger/orders.h"
#include "gateway/ledger/script.h"
#include "gateway/ledger/views.h"

/* `state_dir` is where to find a private Redis, if `config` names no other. NULL if Redis is away
 * or holds another layout. */
struct inquiry *inquiry_open(const struct redis_config *config, const char *state_dir,
                             struct error *error);

/* NULL is allowed. */
void inquiry_close(struct inquiry *inquiry);

json_object *inquiry_view(struct inquiry *inquiry, const struct view *view, struct error *error);

/* The events after `*cursor`, which moves on; see watch.h. After a quiet while there are none. */
json_object *inquiry_await_events(struct inquiry *inquiry, char **cursor, struct error *error);

/* The caller frees `*message`. */
enum order_end inquiry_order(struct inquiry *inquiry, const struct order *order, char **message);

typedef json_object *inquiry_read_fn(const redisReply *reply);

/* The script is used up. */
json_object *inquiry_run(struct inquiry *inquiry, struct script *script, inquiry_read_fn *read,
                         struct error *error);
