/* Who may do what. There are no cookies and no CORS headers, so another site can neither borrow
 * the token nor read an answer. It could still point a name of its own at a loopback address, and
 * that is why reading without the token needs a loopback Host too. */
#pragma once

#include "gateway/web/listener.h"
#include "protocol/base/sha256.h"

enum need {
    NEED_NOTHING, /* the page's own files, and the probes */
    NEED_READING,
    NEED_STEERING,
};

struct access {
    bool is_loopback; /* the listener's address */
    bool has_token;
    struct sha256 token;
};

/* NULL for none. */
void access_set_token(struct access *access, const char *token);

bool access_allows(const struct access *access, const struct exchange *exchange, enum need need);

/* Answers a request that is not allowed, with the remedy. */
void access_refuse(const struct access *access, struct exchange *exchange, enum need need);
