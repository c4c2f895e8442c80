/* One exchange with the Server, and what its answer means. */
#pragma once

#include "protocol/base/http.h"
#include "protocol/base/json.h"

#define SERVER_FILE_BYTES (128 * MIB) /* the largest file that it stores */

/* A download that stays below this many bytes a second for SERVER_STALL_MS is given up. A modem is
 * faster, so only a peer that trickles is. */
#define SERVER_MIN_DOWNLOAD_RATE (4 * KIB)
#define SERVER_STALL_MS (30 * SECOND_MS)

struct server {
    struct loop *loop;
    const char *url; /* ends in /api/v1 */
    struct http_route route;
};

struct server_request {
    const char *path;  /* below the URL */
    json_object *body; /* sent by POST; with neither this nor `parts`, the request is a GET */
    const struct http_part *parts;
    size_t part_count;
    sink_fn *sink; /* takes the bytes of a file */
    void *sink_context;
    const char *promised; /* a member that an answer must have, unless it is an allowed 204 */
    bool promises_list;   /* in place of `promised`: the answer is an array */
    bool once;            /* it is not safe to send twice */
    bool may_be_empty;
    bool may_be_missing; /* a 404 is an answer: an older Server lacks the call, say */
    int64_t wait_ms;     /* how long the Server may hold it */
};

enum reply_kind {
    REPLY_OK,
    REPLY_UNAVAILABLE, /* passing, or not from the Server at all: it says nothing, so try again */
    REPLY_MISSING,     /* only for `may_be_missing` */
    REPLY_LEASE_LOST,  /* stop the work, and report nothing */
    REPLY_REFUSED,     /* decide on `code` */
    REPLY_DAMAGED,     /* a file is not what its checksum says */
};

struct reply {
    enum reply_kind kind;
    long status;       /* 0 if none came */
    const char *code;  /* the Server's own; NULL without one */
    json_object *body; /* may be NULL */
    struct error why;  /* unless it is REPLY_OK */
    /* A file is over SERVER_FILE_BYTES. It is REPLY_REFUSED if the answer announced its size, and
     * otherwise REPLY_DAMAGED, since a sick proxy can make any file endless. */
    bool is_too_large;
    bool is_html;
    bool is_local; /* REPLY_UNAVAILABLE through this machine's fault, such as a full disk */
    int64_t retry_after_ms;
    int64_t server_time_ms; /* 0 if unknown */
};

typedef void reply_fn(void *context, const struct reply *reply);

/* `token` may be NULL. */
struct call *server_send(const struct server *server, const char *token,
                         const struct server_request *request, reply_fn *done, void *context);

bool code_means_lease_lost(const char *code);

/* Whether an id from the Server is safe in a URL, a file name and a Redis key. */
bool server_id_is_plain(const char *id);
