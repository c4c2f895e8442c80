/* Finds what is at an address. People paste the address of a page as readily as that of a site, so
 * the questions are put at its path, and then at each shorter one. Without a scheme it tries https
 * and then http. It follows a redirect only to the same path on the same host, and never from https
 * to http. */
#pragma once

#include "adapters/adapter.h"
#include "adapters/recogniser.h"
#include "gateway/cli/waiter.h"
#include "protocol/base/error.h"

/* An address as people paste it. Owns its members, which but for `query` are safe in a terminal and
 * as a plain YAML value. */
struct address {
    char *scheme; /* http or https; NULL if the text has none */
    char *host;   /* in lower case; an IPv6 address has its brackets */
    char *port;   /* with its colon; may be empty */
    char *path;   /* as far as it could be that of a site, with no final slash; may be empty */
    char *query;  /* may be empty. It can hold a session's key, so never print it */
};

/* No complaint quotes the text. `address` must be cleared whatever the result. */
bool address_parse(const char *text, struct address *address, struct error *error);
void address_clear(struct address *address);

/* The value of a parameter of the query, if it is a number. The caller frees it. */
char *address_number(const struct address *address, const char *parameter);

/* Owns its members. */
struct site {
    struct address address;        /* as it was given */
    const struct adapter *adapter; /* NULL for the Server */
    char *url;
    struct recognition recognition;
};

/* Each fills in the rest of a site that has its `address`. */
bool discover_server(struct waiter *waiter, struct site *site, struct error *error);
bool discover_judge(struct waiter *waiter, struct site *site, struct error *error);

void site_clear(struct site *site);
