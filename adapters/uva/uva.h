/* UVa Online Judge, for `uva@1`. Submissions go through the HTML forms of the site, under one
 * account, and verdicts are read from uHunt, a second service that trails the site a little.
 *
 * For each job, submit.c checks it (problem_type.c), signs in if need be (call.c) and posts the
 * form, whose redirect has the submission's id (page.c). poll.c then reads uHunt's list (uhunt.c)
 * until the verdict is there. If the id is lost, matching.c decides which row is the job's, if any.
 * The site is somebody else's, so after every failure it is left alone for a while. */
#pragma once

#include "adapters/adapter.h"
#include "adapters/shared/endpoint.h"
#include "protocol/base/retry.h"

struct uva_options {
    char *url;
    char *api_url;
    char *username;
    char *password;
    int64_t user_id;
    int64_t poll_interval_ms;
    int64_t slow_poll_interval_ms; /* 0 if not given */
    int64_t slow_poll_after_ms;
    int64_t submit_interval_ms;
    char *ca_file;
    char *proxy;
};

struct uva {
    struct judge judge;
    const struct judge_setup *setup;
    const struct uva_options *options;
    int64_t slow_poll_interval_ms;

    struct endpoint site, uhunt;       /* `site` owns its cookies */
    const struct uva_call *signing_in; /* a second one would spoil this one's form */
    struct backoff lockout;            /* after the site has turned the account away */
    bool lapsed;                       /* it did so at the last submission */

    int64_t user_id;         /* known once a probe has passed */
    json_object *pids;       /* uHunt's id of a problem, by its number */
    int64_t unknown_verdict; /* among the account's latest, at the last probe; otherwise 0 */
};

struct call *uva_prepare(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                         void *context);
struct call *uva_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                        void *context);
struct call *uva_find(struct judge *judge, struct ticket *ticket, outcome_fn *done, void *context);
struct call *uva_poll(struct judge *judge, struct ticket *const *tickets, size_t count,
                      bool *unfinished, outcome_fn *done, void *context);
