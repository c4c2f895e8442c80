/* The TLS of one connection to Redis. hiredis would check only who signed the certificate; this
 * also checks whom it names. Where hiredis has no TLS, no_tls.c takes the place of tls.c. */
#pragma once

#include <hiredis/hiredis.h>

#include "gateway/config/config.h"

/* It reads files, so it is for a worker thread. NULL if one of them is of no use. */
struct tls *tls_new(const struct redis_tls *config, const char *host, struct error *error);

/* Begins the handshake on a context that is connecting. */
bool tls_start(struct tls *tls, redisContext *redis);

/* False unless the connection has failed for a reason that TLS knows better than hiredis. */
bool tls_explain(const struct tls *tls, struct error *why);

/* NULL is allowed. */
void tls_free(struct tls *tls);
