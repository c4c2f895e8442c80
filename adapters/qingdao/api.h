/* The server's HTTP interface. */
#pragma once

#include "adapters/qingdao/qingdao.h"
#include "adapters/shared/judge_call.h"

#define QINGDAO_SMALL_ANSWER_BYTES MIB

/* A full server says nothing, and lets a request wait. */
#define QINGDAO_QUEUE_MS MINUTE_MS

void qingdao_open_endpoint(struct qingdao *server);

/* For any answer but HTTP 200. Never OUTCOME_DONE. */
enum outcome qingdao_refusal(const struct qingdao *server, const struct http_answer *answer,
                             struct error *error);

/* The body of /judge, without its `test_case`. `making` is a shell command that turns the file
 * "$0", which holds `source`, into the launcher "$1". In `command`, {exe_path} is the launcher and
 * QINGDAO_FOLDER a folder that it can write in. */
NEVER_NULL json_object *qingdao_new_job(const char *source, const char *making, const char *command,
                                        int64_t time_ms);
#define QINGDAO_FOLDER "{exe_dir}/work"

/* What an answer carries, which the caller puts. NULL if that is an error or not of this type. */
json_object *qingdao_read_data(const struct buffer *body, json_type type, struct error *error);

/* The output of a job's only test, which the caller frees. NULL unless its command exited with 0 or
 * ROOM_EXHAUSTED; `*is_out_of_room` tells which. */
char *qingdao_read_output(const struct buffer *body, bool *is_out_of_room, struct error *error);
