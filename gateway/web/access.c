#include "gateway/web/access.h"

#include <string.h>

#include "gateway/config/url.h"

#define SCHEME "Bearer "

void access_set_token(struct access *access, const char *token)
{
    access->has_token = token != NULL;
    if (token)
        access->token = sha256_of(token, strlen(token));
}

/* Digests have one length, so the time tells nothing of the token's either. */
static bool bears_token(const struct access *access, const struct exchange *exchange)
{
    const char *given = exchange_header(exchange, "Authorization");

    if (!access->has_token || !given || strncasecmp(given, SCHEME, strlen(SCHEME)) != 0)
        return false;
    given += strlen(SCHEME);
    given += strspn(given, " ");

    struct sha256 digest = sha256_of(given, strlen(given));
    return sodium_memcmp(digest.hex, access->token.hex, SHA256_HEX_LENGTH) == 0;
}

/* A browser always names a host. A plain probe, such as HAProxy's, may not. */
static bool is_local(const struct access *access, const struct exchange *exchange)
{
    const char *host = exchange_header(exchange, "Host");

    return access->is_loopback && (!host || url_address_is_loopback(host));
}

bool access_allows(const struct access *access, const struct exchange *exchange, enum need need)
{
    if (need == NEED_NOTHING && access->has_token)
        return true; /* the page must load before it can ask for the token */
    return bears_token(access, exchange) || (need != NEED_STEERING && is_local(access, exchange));
}

void access_refuse(const struct access *access, struct exchange *exchange, enum need need)
{
    if (access->has_token) {
        exchange_add_header(exchange, "WWW-Authenticate", "Bearer realm=\"aj-gateway\"");
        exchange_refuse(exchange, STATUS_UNAUTHORIZED,
                        "this needs the header \"Authorization: Bearer\" with http.token");
    } else if (need == NEED_STEERING) {
        exchange_refuse(exchange, STATUS_FORBIDDEN, "read-only, since http.token is not set");
    } else {
        exchange_refuse(exchange, STATUS_FORBIDDEN,
                        "without http.token, only localhost and loopback addresses are served");
    }
}
