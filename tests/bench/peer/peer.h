/* The other end of every call in a benchmark: a Server, a go-judge and an ejudge on one port. They
 * check nothing and run nothing, so that the gateway is what is measured. */
#pragma once

#include <event2/buffer.h>
#include <event2/http.h>

#include "protocol/base/json.h"
#include "protocol/base/timer.h"

struct peer {
    struct loop *loop;
    const char *folder; /* the Server's files, named by their ids */
    int64_t round_trip_ms;
    int64_t run_ms;
    int64_t spread_ms;  /* by which a run may be shorter or longer */
    const char *output; /* of every program */
};

struct request {
    const struct peer *peer;
    struct evhttp_request *http;
    const char *path;  /* after the prefix of its route */
    json_object *body; /* NULL unless it is JSON */
};

int64_t now_us(void);

/* Takes `body` over. */
void reply_add_json(const struct request *request, json_object *body);

/* Sends what has been added, or 204 if that is nothing. */
void reply_send(struct evhttp_request *http, int64_t delay_ms);

void server_answer(const struct request *request);
/* {count, claim}: that many jobs, each claimed as that document with ids of its own. */
void server_queue(const struct request *request);
void server_add_counts(json_object *counts);
/* Each job's time from the queue to its report, or 0. */
json_object *server_times_us(void);

void go_judge_answer(const struct request *request);
void ejudge_answer(const struct request *request);
void judges_add_counts(json_object *counts);
