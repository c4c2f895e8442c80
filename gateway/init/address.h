/* An address as people paste it: with or without a scheme, and often that of some page. */
#pragma once

#include "protocol/base/error.h"

/* Owns its members. All but `query` are safe in a terminal and as a plain YAML value. */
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
