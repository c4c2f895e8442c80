/* ejudge's API: how it is called, and what its answers mean when they are not the one wanted. */
#pragma once

#include "adapters/ejudge/ejudge.h"
#include "adapters/shared/judge_call.h"

/* Fills in `endpoint` from the options. */
void ejudge_open_endpoint(struct ejudge *ejudge);

/* As judge_call_new(). */
NEVER_NULL void *ejudge_call_new(size_t size, struct judge *judge, outcome_fn *done, void *context);

static inline struct ejudge *ejudge_of(const struct judge_call *call)
{
    return (struct ejudge *)call->judge;
}

/* `action` is "role/name", with or without a query. The contest is added to it. */
void ejudge_send(struct judge_call *call, const char *action, struct http_request request,
                 http_done_fn *done);

struct ejudge_reply {
    enum outcome outcome;  /* never OUTCOME_UNFIT */
    json_object *document; /* for OUTCOME_DONE; it belongs to the answer */
    char symbol[64];       /* of ejudge's own refusal, such as ERR_INV_PROB_ID; otherwise empty */
    struct error error;
};

/* Reads an answer's document, which may be NULL. It says whether it is a refusal: HTTP's status
 * mostly does not. */
struct ejudge_reply ejudge_reply_read(json_object *document);

/* Takes the answer to the call's request, and quiets the backend if that is called for. */
struct ejudge_reply ejudge_receive(struct judge_call *call, const struct http_answer *answer);

/* The same for an action that an older ejudge lacks, which is OUTCOME_DONE with no document. */
struct ejudge_reply ejudge_receive_optional(struct judge_call *call,
                                            const struct http_answer *answer);
