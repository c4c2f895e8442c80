/* libcurl's sockets and timeouts on the event loop, and the connections that it keeps. It is for
 * http.c and loop.c. */
#pragma once

#include <curl/curl.h>

#include "protocol/base/loop.h"

struct http_handle {
    CURL *easy;
    void (*ended)(struct http_handle *handle, CURLcode code); /* must remove it */
};

NEVER_NULL struct http_client *http_client_new(struct loop *loop);
void http_client_free(struct http_client *client);

/* Starts the transfer. The handle is borrowed until it is removed. */
void http_client_add(struct http_client *client, struct http_handle *handle);

/* Stops it, if it is under way. */
void http_client_remove(struct http_client *client, const struct http_handle *handle);
