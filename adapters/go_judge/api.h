/* go-judge's REST API: how it is called, and what an answer means that is not the one wanted. */
#pragma once

#include "adapters/go_judge/go_judge.h"
#include "adapters/shared/judge_call.h"

void go_judge_open_endpoint(struct go_judge *service);

/* A request about one stored file, or about all if `file_id` is NULL. */
struct call *go_judge_send_file(const struct endpoint *endpoint, const char *file_id,
                                struct http_request request, http_done_fn *done, void *context);

/* POST /run. The pool's deadline ends a long wait in the judge's queue. */
struct call *go_judge_run(const struct go_judge *service, json_object *body, http_done_fn *done,
                          void *context);

/* The body of a 200 answer. NULL unless it is JSON of that type. */
json_object *go_judge_parse(const struct http_answer *answer, json_type type);

/* Whether an id from the judge is safe in an address. NULL is not. */
bool go_judge_is_file_id(const char *id);

/* For any answer but the one wanted. Never OUTCOME_DONE. */
enum outcome go_judge_refusal(const struct go_judge *service, const struct http_answer *answer,
                              struct error *error);
