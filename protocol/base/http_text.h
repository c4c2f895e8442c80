/* The text that goes into a request, and what can be said of an answer. Nothing here does I/O. */
#pragma once

#include "protocol/base/http.h"

/* Percent-encoded, for a piece of a path or a query. */
NEVER_NULL char *http_escape(const char *text);

/* Adds name=value to a query or a form. */
void http_add_field(struct buffer *fields, const char *name, const char *value);

/* A plain field of a multipart form, which borrows both. NULL is taken for an empty text. */
struct http_part http_field_part(const char *name, const char *text);

/* Whether a whole answer came, with that status. */
bool http_answered(const struct http_answer *answer, long status);

/* Whether the body has the text. It never has NULL. */
bool http_mentions(const struct http_answer *answer, const char *text);

/* What shows that a body repeats a secret of the request, as a proxy's may. Each may be NULL. */
struct http_secrets {
    const char *signs[3];
};

#define HTTP_SECRETS(...) ((struct http_secrets){{__VA_ARGS__}})

/* Says what came instead of the answer that was wanted: the fault, or the status and, unless it
 * repeats a secret, a few words of the body. */
void http_describe(const struct http_answer *answer, struct http_secrets secrets,
                   struct error *error);
