/* The TLS of one connection to Redis. It checks who signed the certificate, and whom it names. */
#pragma once

#include <event2/bufferevent.h>

#include "gateway/config/config.h"

/* It reads files, so it is for a worker thread. NULL if one of them is of no use. */
struct tls *tls_new(const struct redis_tls *config, const char *host, struct error *error);

/* Begins the handshake on a connected socket. The stream borrows both `tls` and the socket. */
NEVER_NULL struct bufferevent *tls_start(struct tls *tls, struct event_base *events, int fd);

/* False unless the stream has failed for a reason that TLS knows. */
bool tls_explain(const struct tls *tls, struct bufferevent *stream, struct error *why);

/* NULL is allowed. */
void tls_free(struct tls *tls);
