#include "gateway/config/url.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>

#include "protocol/base/text.h"

/* An empty part counts as missing. It fails on an escaped control character. */
static bool copy_part(CURLU *parsed, CURLUPart part, char **copy)
{
    char *text = NULL;
    CURLUcode code = curl_url_get(parsed, part, &text, CURLU_URLDECODE);

    *copy = text && *text ? xstrdup(text) : NULL;
    curl_free(text);
    return code != CURLUE_URLDECODE;
}

static void drop_brackets(char *host)
{
    size_t length = strlen(host);

    if (*host == '[') {
        memmove(host, host + 1, length - 2);
        host[length - 2] = '\0';
    }
}

static bool copy_parts(CURLU *parsed, struct url *url, struct error *error)
{
    char *port = NULL;
    bool decoded = copy_part(parsed, CURLUPART_SCHEME, &url->scheme) &&
                   copy_part(parsed, CURLUPART_USER, &url->user) &&
                   copy_part(parsed, CURLUPART_PASSWORD, &url->password) &&
                   copy_part(parsed, CURLUPART_HOST, &url->host) &&
                   copy_part(parsed, CURLUPART_PATH, &url->path) &&
                   copy_part(parsed, CURLUPART_PORT, &port);

    url->port = port ? (int)strtol(port, NULL, 10) : 0;
    bool port_is_zero = port && url->port == 0;
    free(port);

    if (!decoded)
        return error_set(error, "it has an escaped control character");
    if (!url->host || !url->path)
        return error_set(error, "it has no host");
    drop_brackets(url->host);
    return !port_is_zero || error_set(error, "its port is 0");
}

bool url_parse(const char *text, struct url *url, struct error *error)
{
    const char *separator = strstr(text, "://");

    *url = (struct url){0};
    /* libcurl forgives one slash and three, and would take a part of the path for the host. */
    if (!separator || strchr(text, ':') != separator)
        return error_set(error, "it has no scheme");
    if (separator[strlen("://")] == '/')
        return error_set(error, "it has no host");
    if (strpbrk(text, "?#"))
        return error_set(error, "it has a query or a fragment, after a ? or #");

    CURLU *parsed = allocated(curl_url());
    CURLUcode code = curl_url_set(parsed, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME);
    bool ok = code == CURLUE_OK ? copy_parts(parsed, url, error)
                                : error_set(error, "%s", curl_url_strerror(code));
    curl_url_cleanup(parsed);
    return ok;
}

void url_clear(struct url *url)
{
    free(url->scheme);
    free(url->user);
    free(url->password);
    free(url->host);
    free(url->path);
    *url = (struct url){0};
}

bool url_parse_address(const char *text, struct url *url, struct error *error)
{
    char *as_url = xasprintf("tcp://%s", text);
    bool ok = url_parse(as_url, url, error) &&
              (!strpbrk(text, "/@") || error_set(error, "it has more than a host and a port"));

    free(as_url);
    return ok;
}

static bool is_loopback(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;

    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6);
    return strcasecmp(host, "localhost") == 0;
}

bool url_address_is_loopback(const char *text)
{
    struct error ignored;
    struct url url;
    bool found = url_parse_address(text, &url, &ignored) && is_loopback(url.host);

    url_clear(&url);
    return found;
}

static bool is_web(const struct url *url)
{
    return text_equal(url->scheme, "http") || text_equal(url->scheme, "https");
}

/* Credentials are refused because these URLs are shown in logs and failures. */
static bool check_web_url(const struct config_entry *entry, const char *text)
{
    const char *remedy = "write it as http://HOST[:PORT][/PATH] or https://HOST[:PORT][/PATH]";
    struct error error;
    struct url url;
    bool ok = false;

    if (!url_parse(text, &url, &error))
        entry_report(entry, remedy, "is not a usable URL: %s", error.text);
    else if (!is_web(&url))
        entry_report(entry, remedy, "is not an http or https URL");
    else if (url.user || url.password)
        entry_report(entry, "remove the part up to the @", "has a user name or a password in it");
    else
        ok = true;
    url_clear(&url);
    return ok;
}

char *url_read(const struct config_entry *entry)
{
    char *text = entry_text(entry, 0);

    if (!text || !check_web_url(entry, text)) {
        free(text);
        return NULL;
    }
    for (size_t end = strlen(text); text[end - 1] == '/'; end--)
        text[end - 1] = '\0';
    return text;
}

void url_check_secret(const struct config_entry *entry, const char *text)
{
    char *without_query = xstrndup(text, strcspn(text, "?"));
    struct error ignored;
    struct url url;

    if (!url_parse(without_query, &url, &ignored) || !is_web(&url) || strchr(text, ' '))
        entry_report(entry, "write it as https://HOST[:PORT]/PATH, as the receiver gives it",
                     "is not an http or https URL");
    url_clear(&url);
    free(without_query);
}

static bool is_socks(const struct url *url)
{
    static const char *const schemes[] = {"socks4", "socks4a", "socks5", "socks5h"};

    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (text_equal(url->scheme, schemes[i]))
            return true;
    return false;
}

void url_check_proxy(const struct config_entry *entry, const char *text)
{
    const char *remedy = "write it as http://[USER:PASSWORD@]HOST:PORT, or with https or socks5h";
    struct error error;
    struct url url;

    if (!url_parse(text, &url, &error))
        entry_report(entry, remedy, "is not a usable URL: %s", error.text);
    else if (!is_web(&url) && !is_socks(&url))
        entry_report(entry, remedy, "is not an HTTP or SOCKS proxy");
    url_clear(&url);
}

bool url_check_host_and_port(const struct config_entry *entry, const char *text)
{
    struct error ignored;
    struct url url;
    bool ok = url_parse_address(text, &url, &ignored) && url.port;

    if (!ok)
        entry_report(entry, "write HOST:PORT, such as 127.0.0.1:9410 or \"[::1]:9410\"",
                     "is not a host and a port");
    url_clear(&url);
    return ok;
}
