/* URLs and addresses, parsed by libcurl. No complaint quotes one, since it may hold a password. */
#pragma once

#include "gateway/config/entry.h"

/* Owns its members, which are decoded. Those that the text lacks are NULL. */
struct url {
    char *scheme; /* in lower case */
    char *user;
    char *password;
    char *host; /* an IPv6 address has no brackets */
    char *path; /* at least "/" */
    int port;   /* 0 if the text has none */
};

/* Takes scheme://[user[:password]@]host[:port][/path], and neither a query nor a fragment. `url`
 * must be cleared whatever the result. */
bool url_parse(const char *text, struct url *url, struct error *error);
void url_clear(struct url *url);

/* The same for host[:port]. */
bool url_parse_address(const char *text, struct url *url, struct error *error);

/* Whether host[:port] names localhost or a loopback address. No name is looked up. */
bool url_address_is_loopback(const char *text);

/* Reads a SETTING_URL. The caller frees it. */
char *url_read(const struct config_entry *entry);

/* Each checks `text`, which is the entry's. */
void url_check_secret(const struct config_entry *entry, const char *text); /* may have a query */
void url_check_proxy(const struct config_entry *entry, const char *text);
bool url_check_host_and_port(const struct config_entry *entry, const char *text);
