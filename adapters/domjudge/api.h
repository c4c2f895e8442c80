/* DOMjudge's API: how it is called, and what its answers mean when they are not the one wanted. */
#pragma once

#include "adapters/domjudge/documents.h"
#include "adapters/domjudge/domjudge.h"
#include "adapters/domjudge/list_reader.h"
#include "adapters/shared/judge_call.h"

struct domjudge_reply {
    const struct http_answer *answer;
    enum outcome outcome;  /* never OUTCOME_UNFIT */
    struct error error;    /* unless that is OUTCOME_DONE */
    json_object *document; /* the body, if it is JSON and was not read as a list */
};

typedef void domjudge_reply_fn(void *owner, const struct domjudge_reply *reply);

/* It comes first in its owner's struct, as a chain does. */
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
