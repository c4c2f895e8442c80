/* Judge0's API: how it is called, and what its answers mean when they are not the one wanted. */
#pragma once

#include "adapters/judge0/judge0.h"
#include "adapters/shared/chain.h"

#define JUDGE0_SMALL_ANSWER_BYTES (256 * KIB)

/* Completes `request` with the address of `path`, the route, the tokens and a timeout, and where it
 * has none with the method GET and a size limit. */
struct call *judge0_send(const struct judge0 *judge0, const char *path, struct http_request request,
                         http_done_fn *done, void *context);

/* For any answer but the one wanted, whose Retry-After it keeps. Never OUTCOME_DONE. */
enum outcome judge0_refusal(struct chain *chain, const struct http_answer *answer,
                            struct error *error);

/* Leaves the JSON of a successful answer in `*document`, which the caller frees; otherwise NULL. */
enum outcome judge0_read(struct chain *chain, const struct http_answer *answer,
                         json_object **document, struct error *error);

/* Judge0 writes seconds as a number in one place and as a string in another. Rounds up. */
bool judge0_member_ms(json_object *object, const char *name, int64_t *ms);
