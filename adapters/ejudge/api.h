/* ejudge's API: how it is called, and what its answers mean when they are not the one wanted. */
#pragma once

#include "adapters/ejudge/ejudge.h"
#include "protocol/base/http.h"

/* A call on the backend, made of one request after another. It comes first in its owner's struct,
 * which is the context of every answer and is freed with it. */
struct ejudge_call {
    struct call call;
    struct ejudge *ejudge;
    struct call *request;
    void (*clear)(struct ejudge_call *call); /* frees what the owner holds; may be NULL */
    outcome_fn *done;
    void *context;
};

/* `size` is that of the owner's struct, which is zeroed. */
NEVER_NULL void *ejudge_call_new(size_t size, struct backend *backend, outcome_fn *done,
                                 void *context);
void ejudge_call_end(struct ejudge_call *call, enum outcome outcome, const char *why);

/* `action` is "role/name", with or without a query. A request with parts is a POST. The address,
 * contest, token and timeout are filled in, and a size limit if there is none. */
void ejudge_send(struct ejudge_call *call, const char *action, struct http_request request,
                 http_done_fn *done);

struct http_part ejudge_field(const char *name, const char *text);

struct ejudge_reply {
    enum outcome outcome;  /* never OUTCOME_UNFIT */
    json_object *document; /* for OUTCOME_DONE; the caller frees it */
    char symbol[64];       /* of ejudge's own refusal, such as ERR_INV_PROB_ID; otherwise empty */
    struct error error;
};

/* Reads an answer's body, which says whether it is a refusal: HTTP's status mostly does not. */
struct ejudge_reply ejudge_reply_parse(const char *bytes, size_t length);

/* Takes the answer to the call's request, and quiets the backend if that is called for. */
struct ejudge_reply ejudge_receive(struct ejudge_call *call, const struct http_answer *answer);

/* The same for an action that an older ejudge lacks, which is OUTCOME_DONE with no document. */
struct ejudge_reply ejudge_receive_optional(struct ejudge_call *call,
                                            const struct http_answer *answer);
