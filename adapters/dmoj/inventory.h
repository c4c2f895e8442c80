/* What the connected judges have, and what is wrong with them, for `doctor` and `export`. It is a
 * packet, because beside a running gateway those commands have to ask that gateway for it. */
#pragma once

#include "adapters/dmoj/dmoj.h"

NEVER_NULL json_object *inventory_take(const struct bridge *bridge);

/* For a packet from outside. The other functions need it to have passed. */
bool inventory_is_sound(json_object *packet);

int64_t inventory_judge_count(json_object *inventory);

/* Fails unless a judge is connected, and then names what is known of the cause. */
bool inventory_check(json_object *inventory, struct error *error);

/* These answer from the bridge's inventory. A gateway has none, as its judges come and go: it
 * offers every language, and leaves the rest to `readiness`. */
bool dmoj_offers(const struct judge *judge, const struct backend_language *language);
void dmoj_advise(const struct judge *judge, struct string_list *advice);
struct call *dmoj_list_problems(struct judge *judge, struct catalog *catalog, outcome_fn *done,
                                void *context);
