/* From a source to a result, on the pool. Nothing here knows of leases or of Redis. */
#pragma once

#include "gateway/evaluate/grading.h"
#include "gateway/pool/pool.h"

/* Borrowed until the call ends. */
struct evaluation_request {
    struct loop *loop;
    struct pool *pool;
    struct submission submission;
    const char *folder; /* for scratch files; the caller removes it */
    struct ticket_store tickets;

    void (*started)(void *context, const char *backend);
    void (*set_back)(void *context, const char *backend, enum outcome outcome, const char *why);

    /* It may move things out of `result`. `facts` are for the job's history: the compiler, the raw
     * times, the judge's own record. */
    void (*done)(void *context, struct result *result, json_object *facts);
    void *context;
};

struct call *evaluate(const struct evaluation_request *request);
