/* ejudge's API: how it is called, and what its answers mean when they are not the one wanted. */
#pragma once

#include "adapters/ejudge/ejudge.h"
#include "adapters/shared/judge_call.h"

/* As judge_call_new(). */
NEVER_NULL void *ejudge_chain_new(size_t size, struct judge *judge, outcome_fn *done,
                                  void *context);

static inline struct ejudge *ejudge_of(const struct judge_call *call)
{
    return (struct ejudge *)call->judge;
}

/* `action` is "role/name", with or without a query. A request with parts is a POST. The address,
 * contest, token and timeout are filled in, and a size limit if there is none. */
void ejudge_send(struct judge_call *call, const char *action, struct http_request request,
                 http_done_fn *done);

struct ejudge_reply {
    enum outcome outcome;  /* never OUTCOME_UNFIT */
    json_object *document; /* for OUTCOME_DONE; the caller frees it */
    char symbol[64];       /* of ejudge's own refusal, such as ERR_INV_PROB_ID; otherwise empty */
    struct error error;
};

/* Reads an answer's body, which says whether it is a refusal: HTTP's status mostly does not. */
struct ejudge_reply ejudge_reply_parse(const char *bytes, size_t length);

/* Takes the answer to the call's request, and quiets the backend if that is called for. */
struct ejudge_reply ejudge_receive(struct judge_call *call, const struct http_answer *answer);

/* The same for an action that an older ejudge lacks, which is OUTCOME_DONE with no document. */
struct ejudge_reply ejudge_receive_optional(struct judge_call *call,
                                            const struct http_answer *answer);
