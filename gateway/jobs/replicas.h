/* The other gateways of this Runner: who they are, which of their jobs this one adopts, and which
 * of its own it hands to them. */
#pragma once

#include "gateway/jobs/peers.h"
#include "gateway/jobs/renewal.h"
#include "gateway/redis/presence.h"

NEVER_NULL struct replicas *replicas_new(struct jobs *jobs, struct renewal *renewal);
void replicas_free(struct replicas *replicas);

/* The pool's arbiter, which has Redis decide. */
NEVER_NULL const struct arbiter *replicas_arbiter(const struct replicas *replicas);

/* Redis is usable, for the first time or again; or this gateway has stood still for so long that it
 * may have been taken for dead. Writes back what it holds, which a beat must then follow. */
void replicas_rejoin(struct replicas *replicas);

/* False if this gateway is starting, and cannot join the pool as it is configured. */
bool replicas_hear(struct replicas *replicas, const struct beat_answer *beat_answer,
                   struct error *conflict);

/* For peers.h. */
NEVER_NULL json_object *replicas_peers(const struct replicas *replicas);

/* Whether it had neither a replica nor a peer when it last looked. */
bool replicas_share_with_nobody(const struct replicas *replicas);

/* What this gateway tells them of itself. */
NEVER_NULL json_object *replicas_write_offer(struct replicas *replicas, bool claims, bool stays);

/* Whether the jobs from before this start have been taken up. */
bool replicas_have_recovered(const struct replicas *replicas);

/* Adds the problem types that only they can judge. The Server keeps the last registration. */
void replicas_list_types(const struct replicas *replicas, struct string_list *types);

/* Leaves every job to those that stay. False, and nothing is done, if none does. */
bool replicas_hand_over_all(struct replicas *replicas);
