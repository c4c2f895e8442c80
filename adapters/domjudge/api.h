/* DOMjudge's API: how it is called, and what its answers mean when they are not the one wanted. */
#pragma once

#include "adapters/domjudge/documents.h"
#include "adapters/domjudge/domjudge.h"
#include "adapters/shared/judge_call.h"
#include "protocol/base/json.h"

#define LIST_ITEM_BYTES (256 * KIB)

/* Borrows `item`. Returning false, with the error set, ends the reading. */
typedef bool list_item_fn(void *context, json_object *item, struct error *error);

enum list_place {
    LIST_BEFORE,
    LIST_OPENED,
    LIST_IN_ITEM,
    LIST_AFTER_ITEM,
    LIST_AFTER_COMMA,
    LIST_CLOSED,
};

/* Reads a JSON list of objects as it arrives, one object at a time. DOMjudge has no paging, so a
 * list can be a whole contest's, and must not be held in memory. It starts zeroed, but for the
 * first two members. */
struct list_reader {
    list_item_fn *take;
    void *context;
    enum list_place place;
    size_t item_bytes;
    json_tokener *tokener;
};

/* A sink_fn. */
bool list_reader_add(void *list_reader, const char *bytes, size_t length, struct error *error);

/* Whether the list was whole. */
bool list_reader_finish(const struct list_reader *reader, struct error *error);

void list_reader_clear(struct list_reader *reader);

struct domjudge_reply {
    const struct http_answer *answer;
    enum outcome outcome;  /* never OUTCOME_UNFIT */
    struct error error;    /* unless that is OUTCOME_DONE */
    json_object *document; /* the body, if it is JSON and was not read as a list */
};

typedef void domjudge_reply_fn(void *owner, const struct domjudge_reply *reply);

/* It comes first in its owner's struct, as a judge_call does. */
struct domjudge_call {
    struct judge_call base;
    struct domjudge *domjudge;
    void (*clear)(void *owner); /* frees what the owner holds; may be NULL */

    /* The request under way. */
    char *subject;
    struct list_reader list;
    domjudge_reply_fn *on_reply;
};

/* `size` is that of the owner's struct, which is zeroed. `begin` runs on the loop's next turn. */
NEVER_NULL void *domjudge_call_new(size_t size, struct judge *judge, timer_fn *begin,
                                   outcome_fn *done, void *context);

/* Ends the call if the reply is a failure, and says whether. */
bool domjudge_end_on_failure(struct domjudge_call *call, const struct domjudge_reply *reply);

/* Fills in `endpoint` and `pages` from the options. */
void domjudge_open_endpoint(struct domjudge *domjudge);

/* How much of `url` is the site, without the path of the API. */
size_t domjudge_site_length(const char *url);

/* The request goes to `path`, `id` and `suffix`, one after the other. */
struct domjudge_request {
    const char *path;   /* below the contest, or with `is_global` below the API */
    const char *id;     /* is escaped; may be NULL */
    const char *suffix; /* may be NULL */
    bool is_global;
    list_item_fn *take;       /* if the answer is a list */
    struct http_request http; /* the method, unless GET; the body; a size limit, if not the usual */
};

void domjudge_send(struct domjudge_call *call, struct domjudge_request request,
                   domjudge_reply_fn *on_reply);

/* Whether the reply is DOMjudge's refusal with that status, and those words in its message. */
bool domjudge_says(const struct domjudge_reply *reply, long status, const char *words);

/* For the reply to "/state". A contest that is not running is a failure, but at first one that has
 * ended is only busy, since a backend that is down is not asked for its last verdicts. */
enum outcome domjudge_check_contest(const struct domjudge *domjudge,
                                    const struct domjudge_reply *reply, struct error *error);
