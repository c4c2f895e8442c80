/* Who may do what. The dashboard's data always needs a token, since any local process and any
 * proxy can reach a loopback address. Without `http.token`, that is a read-only one which the
 * gateway keeps in `state_dir`.
 *
 * There are no cookies and no CORS headers, so another site can neither borrow the token nor read
 * an answer. It could still point a name of its own at a loopback address, and that is why the
 * metrics are open only to a loopback Host. */
#pragma once

#include "gateway/config/config.h"
#include "gateway/web/listener.h"

enum need {
    NEED_NOTHING, /* the page's own files, which must load before it can ask for the token */
    NEED_PROBING,
    NEED_MONITORING,
    NEED_READING,
    NEED_CONTROL,
};

struct access {
    bool is_loopback;    /* the listener's address */
    bool is_configured;  /* the token is `http.token`, which also allows commands */
    struct sha256 token; /* zeroed if there is none */
};

/* Takes `http.token` and removes the read-only one, or else takes that, making it if need be. After
 * a failure no token is accepted. */
bool access_configure(struct access *access, const struct config *config, struct error *error);

/* The read-only token in a `state_dir`. NULL if there is none, or this user may not read it. */
char *access_read_token(const char *state_dir);

bool access_allows(const struct access *access, const struct web_exchange *exchange,
                   enum need need);

/* Answers a request that is not allowed, with the remedy. */
void access_refuse(const struct access *access, struct web_exchange *exchange, enum need need);
