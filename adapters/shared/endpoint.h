/* A judge's HTTP interface: where it is, how to sign in, the limits of a request, and what any
 * judge means by a refusal. Every request to a judge goes through one, so no adapter can overlook a
 * Retry-After or quote a secret. */
#pragma once

#include "adapters/adapter.h"
#include "protocol/base/http.h"

/* What to tell the operator about an answer with this status. */
struct endpoint_remedy {
    long status;
    const char *text; /* follows a semicolon */
};

/* An adapter fills one in when it opens. It owns `url` and `credentials`, and borrows the rest. */
struct endpoint {
    struct judge *judge; /* is kept quiet when an answer asks for that; may be NULL */
    struct loop *loop;
    char *url; /* what each path is appended to */
    struct http_route route;

    /* Each of these may be NULL. */
    char *credentials; /* a header, "Name: value" */
    const char *username, *password;
    struct http_cookies *cookies;

    /* For a request that has none; 0 as in http.h. `stall_ms` goes with `timeout_ms`. */
    int64_t timeout_ms, stall_ms, max_answer_bytes;

    /* A body is not quoted if it has one of `secrets`, and never if `hides_bodies`. */
    struct http_secrets secrets;
    bool hides_bodies;
    const struct endpoint_remedy *remedies; /* a zeroed one ends the list; may be NULL */
};

void endpoint_clear(struct endpoint *endpoint);

/* Sends `request` to `path`, or to its own `url` if that is NULL. The method, unless it is given,
 * is POST with a body and GET without. The last of the request's `headers` must be free. The judge
 * is kept quiet for a refusal's Retry-After, and for its poll interval after a 429 that has none.
 */
NEVER_NULL struct call *endpoint_send(const struct endpoint *endpoint, const char *path,
                                      struct http_request request, http_done_fn *done,
                                      void *context);

/* For an answer that is not the one wanted. Describes it, with its remedy, and gives OUTCOME_BUSY
 * or OUTCOME_FAILED. The judge is never busy if it may have stored a submission. */
enum outcome endpoint_refusal(const struct endpoint *endpoint, const struct http_answer *answer,
                              struct error *error);
