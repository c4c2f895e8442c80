/* Judge0's API: how it is called, and what its answers mean when they are not the one wanted. */
#pragma once

#include "adapters/judge0/judge0.h"
#include "adapters/shared/judge_call.h"

#define JUDGE0_SMALL_ANSWER_BYTES (256 * KIB)

void judge0_open_endpoint(struct judge0 *judge0);

/* The only request that carries `auth_user`. */
struct call *judge0_delete(const struct judge0 *judge0, const char *path, http_done_fn *done,
                           void *context);

/* For any answer but the one wanted. Never OUTCOME_DONE. */
enum outcome judge0_refusal(const struct judge0 *judge0, const struct http_answer *answer,
                            struct error *error);

/* Leaves the JSON of a successful answer in `*document`, which the caller frees; otherwise NULL. */
enum outcome judge0_read(const struct judge0 *judge0, const struct http_answer *answer,
                         json_object **document, struct error *error);

/* Judge0 writes seconds as a number in one place and as a string in another. Rounds up. */
bool judge0_member_ms(json_object *object, const char *name, int64_t *ms);
