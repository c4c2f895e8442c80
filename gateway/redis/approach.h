/* What must be done before a connection and would stall the loop: looking the name up, and reading
 * the certificates. Both are done anew each time, so a changed address or file needs no restart. */
#pragma once

#include <netdb.h>

#include "gateway/redis/tls.h"

struct approach {
    bool is_ready;
    struct error error;      /* why not */
    char number[NI_MAXHOST]; /* the host's numeric address */
    int port;
    struct tls *tls; /* NULL for plain text; `done` may take it */
};

typedef void approach_done_fn(void *context, struct approach *approach);

/* A name may have several addresses, and a rising `turn` gives each its turn. */
struct call *approach_prepare(struct loop *loop, const struct redis_address *address, unsigned turn,
                              const struct redis_tls *tls, approach_done_fn *done, void *context);
