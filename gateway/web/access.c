#include "gateway/web/access.h"

#include <string.h>
#include <unistd.h>

#include "gateway/config/url.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

#define SCHEME "Bearer "
#define TOKEN_FILE "dashboard.token"
#define TOKEN_BYTES ((size_t)16)
#define TOKEN_LENGTH (2 * TOKEN_BYTES)

char *access_read_token(const char *state_dir)
{
    char *path = xasprintf("%s/" TOKEN_FILE, state_dir);
    struct buffer contents = {0};
    struct error ignored;

    file_read(path, KIB, &contents, &ignored);
    free(path);
    char *token = buffer_take(&contents);
    token[strcspn(token, "\r\n")] = '\0';
    if (strlen(token) != TOKEN_LENGTH || !text_is_made_of(token, TEXT_ALPHANUMERIC, TOKEN_LENGTH))
        text_replace(&token, NULL);
    return token;
}

/* It replaces a damaged one. NULL on failure. */
static char *create_token(const char *path, struct error *error)
{
    uint8_t random[TOKEN_BYTES];
    char line[TOKEN_LENGTH + 1];

    randombytes_buf(random, sizeof random);
    sodium_bin2hex(line, sizeof line, random, sizeof random);
    line[TOKEN_LENGTH] = '\n';
    unlink(path);
    return file_create_durably(path, line, sizeof line, 0600, error) ? xstrndup(line, TOKEN_LENGTH)
                                                                     : NULL;
}

bool access_configure(struct access *access, const struct config *config, struct error *error)
{
    char *path = xasprintf("%s/" TOKEN_FILE, config->state_dir);
    char *token = xstrdup(config->http.token);

    *access = (struct access){.is_loopback = url_address_is_loopback(config->http.listen),
                              .is_configured = token != NULL};
    if (token)
        unlink(path); /* or `status` would print a link that does not work */
    else
        token = access_read_token(config->state_dir);
    if (!token)
        token = create_token(path, error);
    free(path);
    if (!token)
        return error_prefix(error, "cannot keep the dashboard's token");
    access->token = sha256_of(token, strlen(token));
    free(token);
    return true;
}

/* Digests have one length, so the time tells nothing of the token's either. */
static bool bears_token(const struct access *access, const struct web_exchange *exchange)
{
    const char *given = exchange_header(exchange, "Authorization");

    if (!given || strncasecmp(given, SCHEME, strlen(SCHEME)) != 0)
        return false;
    given += strlen(SCHEME);
    given += strspn(given, " ");

    struct sha256 digest = sha256_of(given, strlen(given));
    return sodium_memcmp(digest.hex, access->token.hex, SHA256_HEX_LENGTH) == 0;
}

/* A browser always names a host. A plain probe, such as HAProxy's, may not. */
static bool is_local(const struct access *access, const struct web_exchange *exchange)
{
    const char *host = exchange_header(exchange, "Host");

    return access->is_loopback && (!host || url_address_is_loopback(host));
}

bool access_allows(const struct access *access, const struct web_exchange *exchange, enum need need)
{
    switch (need) {
    case NEED_NOTHING:
        return true;
    case NEED_PROBING:
        return access->is_configured || access_allows(access, exchange, NEED_MONITORING);
    case NEED_MONITORING:
        return is_local(access, exchange) || bears_token(access, exchange);
    case NEED_READING:
        return bears_token(access, exchange);
    case NEED_CONTROL:
        return access->is_configured && bears_token(access, exchange);
    }
    return false;
}

void access_refuse(const struct access *access, struct web_exchange *exchange, enum need need)
{
    if (access->is_configured || need == NEED_READING) {
        exchange_add_header(exchange, "WWW-Authenticate", "Bearer realm=\"aj-gateway\"");
        exchange_refuse(exchange, STATUS_UNAUTHORIZED,
                        "this needs the header \"Authorization: Bearer\" with %s",
                        access->is_configured ? "http.token"
                                              : "the token in " TOKEN_FILE " in state_dir; "
                                                "`aj-gateway status` prints a link with it");
    } else if (need == NEED_CONTROL) {
        exchange_refuse(exchange, STATUS_FORBIDDEN, "read-only, since http.token is not set");
    } else {
        exchange_refuse(exchange, STATUS_FORBIDDEN,
                        "without http.token, only localhost and loopback addresses are served");
    }
}
