/* What dashboards and replicas read of the running gateways and their backends. These keys expire
 * unless they are written again, so a gateway that died drops out by itself. */
#pragma once

#include "gateway/pool/speed.h"
#include "gateway/redis/redis.h"

#define PRESENCE_BEAT_MS (2 * SECOND_MS)
#define PRESENCE_LIFETIME_MS (7 * SECOND_MS)

struct beat_answer {
    json_object *offers;    /* of the pool's other instances that beat, by their ids */
    json_object *beats;     /* the same, with a text that changes at each of their beats */
    const char *departures; /* changes whenever some jobs may need a new owner */
};

/* Hears the answers, unless Redis is lost first. It must outlast the `redis`. */
struct presence_listener {
    void (*beat_answered)(void *context, const struct beat_answer *beat_answer);
    void (*must_be_quiet)(void *context, const char *backend, int64_t ms);
    void (*baseline_kept)(void *context, const char *backend, const struct baseline *baseline);
    void *context;
};

/* `fields` is a flat object of strings and integers. Only other gateways read `offer`. `prolonged`
 * is NULL, or names backends with spaces between. Their records get a new lifetime, which costs far
 * less than saving them. */
void presence_beat(struct redis *redis, json_object *fields, json_object *offer,
                   const char *prolonged, struct presence_listener *listener);

/* `own_state` is this instance's share: {state, slots, capacity, results, failures, lastError,
 * lastErrorAt, quietMs}. Both objects are NULL for a backend that it no longer has. */
void presence_save_backend(struct redis *redis, const char *name, json_object *fields,
                           json_object *own_state);

/* Unlike the rest, a baseline outlasts the gateways. The listener hears the one that stands. */
void presence_save_baseline(struct redis *redis, const char *name, const struct baseline *baseline,
                            struct presence_listener *listener);

/* Removes this instance at once. */
void presence_leave(struct redis *redis);
