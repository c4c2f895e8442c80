/* The gateways of the other Runners that have this one's `pool.name`. They share its backends, and
 * none of its jobs. What is known of them comes from their offers, which each beat brings. */
#pragma once

#include "gateway/config/config.h"

/* Adds what peers must know to this gateway's offer. */
void peers_add_to_offer(json_object *offer, const struct config *config);

/* Whether an offer is a peer's, and not a replica's. */
bool peers_is_peer(json_object *offer, const struct config *config);

/* In these, `peers` has the peers' offers by their instances. */

/* False if one of them takes a backend's name to mean another judge, or the reverse. */
bool peers_agree(json_object *peers, const struct config *config, struct error *conflict);

/* Where they differ on a backend's slots, the least number holds for all. */
int64_t peers_least_slots(json_object *peers, const char *backend, int64_t slots);

/* Whether one of them has that priority or a better one. */
bool peers_have_priority(json_object *peers, int64_t priority);
