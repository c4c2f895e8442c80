/* From a source to a result, on the pool. Nothing here knows of leases or of Redis. */
#pragma once

#include "gateway/evaluate/file_stamp.h"
#include "gateway/evaluate/grader_attempt.h"
#include "gateway/pool/pool.h"

/* An unpacked package. */
struct package_folders {
    const char *files;
    const char *builds; /* beside it, for what judges have built of its checker */
};

/* Borrowed until the call ends. */
struct evaluation_request {
    struct loop *loop;
    struct pool *pool;
    struct submission submission;
    const char *folder;        /* for scratch files; the caller removes it */
    const char *builds_folder; /* the package's; may be NULL */
    bool measures;             /* it is for its times: on an executor, one test after another */
    bool may_stop_early;       /* it is for its verdict and score, and not for each test */
    bool is_for_author; /* so a failure may quote a checker, which could give the answers away */
    const char *shadow; /* the only backend to use, for a copy of a job; else NULL */
    struct ticket_store tickets;

    void (*started)(void *context, const char *backend);
    void (*set_back)(void *context, const char *backend, const char *note);
    void (*waits_again)(void *context,
                        const char *note); /* after an attempt that went well; may be NULL */

    /* In place of `done`, if one of its files has changed, so that a result could be wrong. If this
     * is NULL, that is a failure, and the source is not looked at. */
    void (*damaged)(void *context, const char *damage);
    struct file_stamp source_stamp;

    /* It may move things out of `result`. `facts` are for the job's history: the compiler, the raw
     * times, the judge's own record. They have "culprit" if it failed by crashing its judges. */
    void (*done)(void *context, struct result *result, json_object *facts);
    void *context;
};

struct call *evaluate(const struct evaluation_request *request);

/* Whether a shadow is meant for such a job, whatever its health. */
bool evaluate_suits_shadow(const struct submission *submission, const struct backend *shadow);
