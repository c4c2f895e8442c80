#include "gateway/init/address.h"

#include <ctype.h>
#include <string.h>

#include "gateway/config/url.h"
#include "protocol/base/text.h"

#define SPACE " \t\r\n"
#define HOST_ALPHABET TEXT_ALPHANUMERIC "-._:"
#define HOST_LENGTH 253
#define STEP_ALPHABET TEXT_ALPHANUMERIC "-._~%+"
#define MAX_STEPS 8

static char *path_of_site(const char *path)
{
    const char *end = path;

    for (int steps = 0; *end == '/' && steps < MAX_STEPS; steps++) {
        size_t length = strspn(end + 1, STEP_ALPHABET);

        if (length == 0 || !strchr("/?#" SPACE, end[1 + length]))
            break;
        end += 1 + length;
    }
    return xstrndup(path, (size_t)(end - path));
}

static bool take_origin(const struct url *url, struct address *address, struct error *error)
{
    if (url->user || url->password)
        return error_set(error, "it has a user name or a password; leave out the part up to the @, "
                                "since a secret belongs in a file");
    if (!text_equal(url->scheme, "http") && !text_equal(url->scheme, "https"))
        return error_set(error, "it is not an http or https address");
    if (!text_is_made_of(url->host, HOST_ALPHABET, HOST_LENGTH))
        return error_set(error, "its host is not a name in ASCII or an IP address");

    address->host = strchr(url->host, ':') ? xasprintf("[%s]", url->host) : xstrdup(url->host);
    for (char *letter = address->host; *letter; letter++)
        *letter = (char)tolower(*letter);
    address->port = url->port ? xasprintf(":%d", url->port) : xstrdup("");
    return true;
}

bool address_parse(const char *text, struct address *address, struct error *error)
{
    const char *start = text + strspn(text, SPACE);
    const char *after_scheme = start + strspn(start, TEXT_ALPHANUMERIC);
    bool has_scheme = strncmp(after_scheme, "://", strlen("://")) == 0;
    const char *host = has_scheme ? after_scheme + strlen("://") : start;
    const char *path = host + strcspn(host, "/?#" SPACE);
    const char *query = path + strcspn(path, "?#");
    char *origin = xasprintf("%s%.*s/", has_scheme ? "" : "https://", (int)(path - start), start);
    struct url url;

    *address = (struct address){.path = path_of_site(path),
                                .query = xstrndup(query, strcspn(query, "#" SPACE))};
    bool ok = url_parse(origin, &url, error) && take_origin(&url, address, error);

    if (ok && !text_is_blank(path + strcspn(path, SPACE)))
        ok = error_set(error, "it has a space; give each address as an argument of its own");
    if (ok && has_scheme)
        address->scheme = xstrdup(url.scheme);
    url_clear(&url);
    free(origin);
    return ok;
}

void address_clear(struct address *address)
{
    free(address->scheme);
    free(address->host);
    free(address->port);
    free(address->path);
    free(address->query);
    *address = (struct address){0};
}

char *address_number(const struct address *address, const char *parameter)
{
    size_t name_length = strlen(parameter);

    for (const char *mark = address->query; *mark; mark += 1 + strcspn(mark + 1, "&")) {
        if (strncmp(mark + 1, parameter, name_length) != 0 || mark[1 + name_length] != '=')
            continue;
        const char *value = mark + 1 + name_length + 1;
        size_t length = strcspn(value, "&");

        if (length && strspn(value, "0123456789") == length)
            return xstrndup(value, length);
    }
    return NULL;
}
