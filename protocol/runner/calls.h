/* The Runner's calls that are a single request. Each is one try, and is safe to repeat. */
#pragma once

#include "protocol/runner/session.h"

struct lease {
    const char *job_id;
    const char *token;
};

/* Whether the id can go into a URL, and the token can go back to the Server unchanged. */
bool lease_is_usable(struct lease lease);

/* Sends to /runner/<collection>/<id>/<action>, with the lease token added to the body. */
struct call *runner_send_with_lease(struct session *session, const char *collection,
                                    struct lease lease, const char *action,
                                    struct server_request request, reply_fn *done, void *context);

/* The start of the body of a claim or a renewal. */
NEVER_NULL json_object *runner_ask_for_lease(int64_t lease_ms);

/* A reply that is OK has a job as its body, or no body if there was none. */
struct call *runner_claim(struct session *session, int64_t lease_ms, int64_t wait_ms,
                          reply_fn *done, void *context);

struct call *runner_renew(struct session *session, struct lease lease, int64_t lease_ms,
                          reply_fn *done, void *context);

/* REPLY_MISSING means that the Server is too old to take a job back, or does not know this one. */
struct call *runner_release(struct session *session, struct lease lease, reply_fn *done,
                            void *context);

struct call *runner_progress(struct session *session, struct lease lease, reply_fn *done,
                             void *context);

/* To a job, or with a NULL `lease` to the Runner itself. */
struct call *runner_attach(struct session *session, const struct lease *lease, const char *file_id,
                           const char *name, reply_fn *done, void *context);

/* `report` is from result_to_report(), and is not changed. */
struct call *runner_report(struct session *session, struct lease lease, json_object *report,
                           reply_fn *done, void *context);

struct call *runner_heartbeat(struct session *session, reply_fn *done, void *context);

/* How long a lease in this reply lasts, by the Server's clock alone; 0 if unknown. */
int64_t runner_granted_ms(json_object *lease, const struct reply *reply);

/* Tells an outage, which is waited out however long it lasts, from one call that keeps failing on a
 * Server that otherwise works: a lost file, say, a proxy that dislikes one upload, or a package too
 * large for our disk. A zeroed one has seen no trouble. */
struct failing_call {
    int64_t since; /* 0 unless the call itself seems to be at fault */
    int late_failures;
};

/* Notes a failure of the call. True once it has failed for longer than the patience. */
bool failing_call_is_hopeless(struct failing_call *failing, const struct session *session,
                              const struct reply *reply, int64_t patience_ms);
