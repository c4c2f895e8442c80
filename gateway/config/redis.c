#include "gateway/config/redis.h"

#include <string.h>
#include <sys/un.h>

#include "gateway/config/settings.h"
#include "gateway/config/url.h"
#include "protocol/base/text.h"

#define DEFAULT_PORT 6379
#define SENTINEL_PORT 26379
#define DATABASE_DIGITS 9 /* any such number fits an int */
#define MAX_DATABASE 999999999
#define MAX_SENTINELS 16
#define SOCKET_SCHEME "unix://"
#define URL_REMEDY \
    "write redis://[USER:PASSWORD@]HOST[:PORT][/DB] or unix:///PATH; a password with punctuation " \
    "is best given as \"password:\""

static const struct setting settings[] = {
    {"url", SETTING_SECRET, MEMBER(redis_config, url)},
    {"namespace", SETTING_TEXT, MEMBER(redis_config, namespace), .fallback = "aj"},
    {"username", SETTING_TEXT, MEMBER(redis_config, username)},
    {"password", SETTING_SECRET, MEMBER(redis_config, password)},
    {"database", SETTING_INTEGER, MEMBER(redis_config, database), .max = MAX_DATABASE},
    {"tls", SETTING_BOOLEAN, MEMBER(redis_config, tls.is_on)},
    {"ca_file", SETTING_FILE, MEMBER(redis_config, tls.ca_file)},
    {"cert_file", SETTING_FILE, MEMBER(redis_config, tls.cert_file)},
    {"key_file", SETTING_FILE, MEMBER(redis_config, tls.key_file)},
    {"sentinels", SETTING_LIST, MEMBER(redis_config, sentinels)},
    {"master", SETTING_TEXT, MEMBER(redis_config, master)},
    {"sentinel_username", SETTING_TEXT, MEMBER(redis_config, sentinel_username)},
    {"sentinel_password", SETTING_SECRET, MEMBER(redis_config, sentinel_password)},
    {0},
};

static bool has_key(const struct config_entry *section, const char *key)
{
    struct config_entry member = entry_member(section, key);

    return entry_is_given(&member);
}

static bool has_password(const struct config_entry *section)
{
    return has_key(section, "password") || has_key(section, "password_file");
}

/* `keys` ends with NULL. */
static void refuse_keys(const struct config_entry *section, const char *const *keys,
                        const char *remedy, const char *whom)
{
    for (; *keys; keys++) {
        struct config_entry member = entry_member(section, *keys);

        if (entry_is_given(&member))
            entry_report(&member, remedy, "is only for %s", whom);
    }
}

static bool take_socket(const struct config_entry *entry, const char *path,
                        struct redis_config *redis)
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

static bool take_parts(const struct config_entry *entry, const struct url *url,
                       struct redis_config *redis)
{
    const char *database = url->path + 1;

    redis->tls.is_on = text_equal(url->scheme, "rediss");
    if (!redis->tls.is_on && !text_equal(url->scheme, "redis"))
        return entry_reject(entry, URL_REMEDY, "is not a Redis URL");
    if (*database && !text_is_made_of(database, "0123456789", DATABASE_DIGITS))
        return entry_reject(entry, URL_REMEDY, "has a path that is not a database's number");
    if ((url->user && redis->username) || (url->password && redis->password))
        return entry_reject(entry, "keep one of them",
                            "has a user name or a password that also has its own key");

    redis->address =
        (struct redis_address){xstrdup(url->host), url->port ? url->port : DEFAULT_PORT};
    redis->database = strtol(database, NULL, 10);
    if (url->user)
        redis->username = xstrdup(url->user);
    if (url->password)
        redis->password = xstrdup(url->password);
    return true;
}

static bool take_url(const struct config_entry *entry, struct redis_config *redis)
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

static void take_sentinel(const struct config_entry *item, const char *text,
                          struct redis_address *address)
{
    struct error error;
    struct url url;

    if (url_parse_address(text, &url, &error))
        *address = (struct redis_address){xstrdup(url.host), url.port ? url.port : SENTINEL_PORT};
    else
        entry_report(item, "write HOST:PORT, such as redis-1:26379 or \"[::1]:26379\"",
                     "is not an address: %s", error.text);
    url_clear(&url);
}

static void take_sentinels(const struct config_entry *section, struct redis_config *redis)
{
    struct config_entry list = entry_member(section, "sentinels");
    struct config_entry master = entry_member(section, "master");
    size_t count = redis->sentinels.count;
    bool is_listed = list.value->kind == YAML_KIND_LIST;

    text_replace(&redis->url, "sentinel:");
    if (!entry_is_given(&master))
        entry_report(&master, "give the name that follows `sentinel monitor` in sentinel.conf",
                     "is missing");
    if (redis->sentinel_username && !has_key(section, "sentinel_password") &&
        !has_key(section, "sentinel_password_file"))
        entry_report(section, "add \"sentinel_password:\"",
                     "has a user name for the Sentinels but no password");
    if (is_listed ? list.value->count != count : !settings_is_variable(&list))
        return; /* which has been reported */
    if (count == 0 || count > MAX_SENTINELS) {
        entry_report(&list, "list each Sentinel as HOST:PORT", "must have 1 to %d items",
                     MAX_SENTINELS);
        return;
    }
    redis->sentinel_addresses = xcalloc(count, sizeof *redis->sentinel_addresses);
    for (size_t i = 0; i < count; i++) {
        struct config_entry item = is_listed ? entry_child(&list, i) : list;

        take_sentinel(&item, redis->sentinels.items[i], &redis->sentinel_addresses[i]);
    }
}

static void check_tls(const struct config_entry *section, const struct redis_tls *tls)
{
    if (!tls->is_on)
        refuse_keys(section, (const char *[]){"ca_file", "cert_file", "key_file", NULL},
                    "write rediss:// in the url, or \"tls: true\" with Sentinels", "TLS");
    else if (has_key(section, "cert_file") != has_key(section, "key_file"))
        entry_report(section, "give both or neither", "has only one of cert_file and key_file");
}

/* False if there is nothing more to check. */
static bool take_location(const struct config_entry *section, const struct config_entry *url,
                          struct redis_config *redis)
{
    static const char *const sentinel_keys[] = {"master", "sentinel_username", "sentinel_password",
                                                "sentinel_password_file", NULL};

    if (has_key(section, "sentinels")) {
        if (entry_is_given(url))
            return entry_reject(url, "keep one of them", "is given together with redis.sentinels");
        take_sentinels(section, redis);
        return true;
    }
    refuse_keys(section, sentinel_keys, "add \"sentinels:\", or remove it", "Sentinels");
    refuse_keys(section, (const char *[]){"database", "tls", NULL},
                "say it in the url, as in rediss://HOST/2", "Sentinels");
    redis->tls.is_on = false;
    if (entry_is_given(url))
        return redis->url && take_url(url, redis);
    if (has_key(section, "username") || has_password(section))
        return entry_reject(url, "add it, or leave only \"namespace:\" here for a private Redis",
                            "is missing");
    return true;
}

void redis_config_read(const struct config_entry *section, struct redis_config *redis)
{
    struct config_entry url =
        entry_member(section, has_key(section, "url_file") ? "url_file" : "url");
    struct config_entry namespace = entry_member(section, "namespace");

    if (!settings_read_section(section, settings, redis))
        return;
    if (redis->namespace)
        entry_check_name(&namespace, redis->namespace);
    if (!take_location(section, &url, redis))
        return;
    check_tls(section, &redis->tls);

    /* The name is not quoted: in redis://WORD@host, some clients take the word for a password. */
    if (redis->username && !redis->password && !has_password(section))
        entry_report(section, "add \"password:\", or write redis://:PASSWORD@HOST for no user",
                     "has a user name but no password");
}

void redis_config_clear(struct redis_config *redis)
{
    for (size_t i = 0; redis->sentinel_addresses && i < redis->sentinels.count; i++)
        free(redis->sentinel_addresses[i].host);
    free(redis->sentinel_addresses);
    settings_clear(settings, redis);
    free(redis->pool_namespace);
    free(redis->socket_path);
    free(redis->address.host);
}
