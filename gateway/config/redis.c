#include "gateway/config/redis.h"

#include <string.h>
#include <sys/un.h>

#include "gateway/config/settings.h"
#include "gateway/config/url.h"
#include "protocol/base/text.h"

#define DEFAULT_PORT 6379
#define DATABASE_DIGITS 9 /* any such number fits an int */
#define SOCKET_SCHEME "unix://"
#define URL_REMEDY \
    "write redis://[USER:PASSWORD@]HOST[:PORT][/DB] or unix:///PATH; a password with punctuation " \
    "is best given as \"password:\""

static const struct setting settings[] = {
    {"url", SETTING_SECRET, MEMBER(redis_config, url)},
    {"namespace", SETTING_TEXT, MEMBER(redis_config, namespace), .fallback = "aj"},
    {"username", SETTING_TEXT, MEMBER(redis_config, username)},
    {"password", SETTING_SECRET, MEMBER(redis_config, password)},
    {0},
};

static bool has_key(const struct entry *section, const char *key)
{
    struct entry member = entry_member(section, key);

    return entry_is_given(&member);
}

static bool has_password(const struct entry *section)
{
    return has_key(section, "password") || has_key(section, "password_file");
}

static bool take_socket(const struct entry *entry, const char *path, struct redis_config *redis)
{
    struct sockaddr_un address;

    if (path[0] != '/' || path[1] == '\0' || strchr(path, '?'))
        return entry_reject(entry, URL_REMEDY, "does not name a socket by its absolute path alone");
    if (strlen(path) >= sizeof address.sun_path)
        return entry_reject(entry, "move the socket", "has a path of more than %zu bytes",
                            sizeof address.sun_path - 1);
    redis->socket_path = xstrdup(path);
    return true;
}

static bool take_parts(const struct entry *entry, const struct url *url, struct redis_config *redis)
{
    const char *database = url->path + 1;

    if (text_equal(url->scheme, "rediss"))
        return entry_reject(entry, "use redis:// through a local TLS tunnel, or unix://",
                            "asks for TLS (rediss://), which is not supported");
    if (!text_equal(url->scheme, "redis"))
        return entry_reject(entry, URL_REMEDY, "is not a Redis URL");
    if (*database && !text_is_made_of(database, "0123456789", DATABASE_DIGITS))
        return entry_reject(entry, URL_REMEDY, "has a path that is not a database's number");
    if ((url->user && redis->username) || (url->password && redis->password))
        return entry_reject(entry, "keep one of them",
                            "has a user name or a password that also has its own key");

    redis->host = xstrdup(url->host);
    redis->port = url->port ? url->port : DEFAULT_PORT;
    redis->database = (int)strtol(database, NULL, 10);
    if (url->user)
        redis->username = xstrdup(url->user);
    if (url->password)
        redis->password = xstrdup(url->password);
    return true;
}

static bool take_url(const struct entry *entry, struct redis_config *redis)
{
    struct error error;
    struct url url;

    if (strncmp(redis->url, SOCKET_SCHEME, strlen(SOCKET_SCHEME)) == 0)
        return take_socket(entry, redis->url + strlen(SOCKET_SCHEME), redis);
    bool ok = url_parse(redis->url, &url, &error)
                  ? take_parts(entry, &url, redis)
                  : entry_reject(entry, URL_REMEDY, "is not a usable URL: %s", error.text);
    url_clear(&url);
    return ok;
}

void redis_config_read(const struct entry *section, struct redis_config *redis)
{
    struct entry url = entry_member(section, has_key(section, "url_file") ? "url_file" : "url");
    struct entry namespace = entry_member(section, "namespace");

    if (!settings_read_section(section, settings, redis))
        return;
    if (redis->namespace)
        entry_check_name(&namespace, redis->namespace);
    if (!entry_is_given(&url) && (has_key(section, "username") || has_password(section)))
        entry_report(&url, "add it, or leave only \"namespace:\" here for a private Redis",
                     "is missing");

    /* The name is not quoted: in redis://WORD@host, some clients take the word for a password. */
    if (redis->url && take_url(&url, redis) && redis->username && !redis->password &&
        !has_password(section))
        entry_report(section, "add \"password:\", or write redis://:PASSWORD@HOST for no user",
                     "has a user name but no password");
}

void redis_config_clear(struct redis_config *redis)
{
    settings_clear(settings, redis);
    free(redis->socket_path);
    free(redis->host);
}
