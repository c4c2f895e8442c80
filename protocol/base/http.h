/* The HTTP client: HTTP/1.1 by libcurl, on the event loop. It reuses connections, verifies
 * certificates, follows no redirect and ignores the environment's proxy settings. libcurl silently
 * repeats a request whose reused connection closes unanswered, so a request that is not safe to
 * send twice must say `once`. */
#pragma once

#include "protocol/base/call.h"
#include "protocol/base/clock.h"
#include "protocol/base/file.h"
#include "protocol/base/json.h"
#include "protocol/base/loop.h"

#define HTTP_DEFAULT_TIMEOUT_MS (30 * SECOND_MS)
#define HTTP_DEFAULT_ANSWER_BYTES (8 * MIB)

/* How a peer is reached. Either may be NULL. */
struct http_route {
    const char *ca_file; /* trusted in place of the system's certificates; also for the proxy */
    const char *proxy;
};

struct http_part {
    const char *name;
    const char *file_name;    /* NULL for a plain field */
    const char *content_type; /* may be NULL */
    const char *bytes;
    size_t length;
    const char *path; /* a file that is streamed in place of `bytes`; it needs a `file_name` */
};

/* All of it is copied, except `sink_context` and `cookies`. */
struct http_request {
    const char *method;
    const char *url;
    struct http_route route;
    const char *headers[4]; /* "Name: value", or NULL */
    const char *username;   /* with `password`, for Basic authentication; may be NULL */
    const char *password;
    struct http_cookies *cookies; /* may be NULL */
    bool once;
    bool wants_json; /* the answer gets a `document`, which is parsed off the loop if it is large */

    /* The body: one of these, or none. */
    const char *json;
    const char *json_path; /* a file of JSON, streamed */
    const char *form;      /* from http_add_field() */
    const struct http_part *parts;
    size_t part_count;

    sink_fn *sink; /* takes the body of a 2xx answer in place of `http_answer.body` */
    void *sink_context;
    int64_t max_answer_bytes; /* 0 for the default */
    int64_t timeout_ms;       /* for the whole exchange; 0 for the default */
    int64_t stall_ms;         /* for a time without traffic; 0 for none */
    int64_t min_rate;         /* in bytes a second: less than this counts as no traffic */
};

enum http_fault {
    HTTP_FAULT_NONE,      /* a whole answer came, of any status */
    HTTP_FAULT_TRANSPORT, /* no answer, or part of one */
    HTTP_FAULT_TOO_LARGE, /* the answer passed `max_answer_bytes`, or announced that it would */
    HTTP_FAULT_LOCAL,     /* the sink failed, or a file to send cannot be read */
};

struct http_answer {
    enum http_fault fault;
    struct error error;      /* describes the fault */
    long status;             /* 0 if none came */
    bool unsent;             /* no byte of the request left, so the peer cannot have acted on it */
    bool was_once;           /* the request said `once` */
    int64_t announced_bytes; /* the Content-Length of an answer with a body; otherwise 0 */
    bool is_untrusted;       /* the fault is the peer's certificate */
    struct buffer body;
    json_object *document;   /* for `wants_json`; NULL after a fault, or if the body is not JSON */
    struct error json_error; /* says why it is not */
    const char *location;    /* of a redirect, made absolute; otherwise NULL */
    bool is_html;
    int64_t retry_after_ms; /* 0 if not given */
    int64_t date_ms;        /* the peer's own clock; 0 if not given */
};

typedef void http_done_fn(void *context, const struct http_answer *answer);

struct call *http_send(struct loop *loop, const struct http_request *request, http_done_fn *done,
                       void *context);

/* A cookie jar, in memory. It must outlast the requests that use it. */
NEVER_NULL struct http_cookies *http_cookies_new(void);
void http_cookies_free(struct http_cookies *cookies);

/* The text that goes into a request, and what can be said of an answer. Nothing here does I/O. */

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
