#include "protocol/runner/calls.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistr.h>

#include "protocol/base/clock.h"

bool lease_is_usable(struct lease lease)
{
    return server_id_is_plain(lease.job_id) && lease.token &&
           !u8_check((const uint8_t *)lease.token, strlen(lease.token));
}

struct call *runner_send_with_lease(struct session *session, const char *collection,
                                    struct lease lease, const char *action,
                                    struct server_request request, reply_fn *done, void *context)
{
    char *path = xasprintf("/runner/%s/%s/%s", collection, lease.job_id, action);

    request.path = path;
    if (!request.body)
        request.body = json_new_object();
    json_set_string(request.body, "leaseToken", lease.token);
    struct call *call = session_send(session, &request, done, context);
    free(path);
    return call;
}

json_object *runner_ask_for_lease(int64_t lease_ms)
{
    json_object *body = json_new_object();

    json_set_int(body, "leaseSeconds", lease_ms / SECOND_MS);
    return body;
}

struct call *runner_claim(struct session *session, int64_t lease_ms, int64_t wait_ms,
                          reply_fn *done, void *context)
{
    struct server_request request = {.path = "/runner/jobs/claim",
                                     .body = runner_ask_for_lease(lease_ms),
                                     .promised = "jobId",
                                     .may_be_empty = true,
                                     .wait_ms = wait_ms};

    json_set_int(request.body, "waitSeconds", wait_ms / SECOND_MS);
    return session_send(session, &request, done, context);
}

struct call *runner_renew(struct session *session, struct lease lease, int64_t lease_ms,
                          reply_fn *done, void *context)
{
    struct server_request request = {.body = runner_ask_for_lease(lease_ms),
                                     .promised = "leaseExpiresAt"};

    return runner_send_with_lease(session, "jobs", lease, "lease", request, done, context);
}

struct call *runner_release(struct session *session, struct lease lease, reply_fn *done,
                            void *context)
{
    struct server_request request = {.may_be_empty = true, .may_be_missing = true};

    return runner_send_with_lease(session, "jobs", lease, "release", request, done, context);
}

struct call *runner_progress(struct session *session, struct lease lease, reply_fn *done,
                             void *context)
{
    struct server_request request = {.may_be_empty = true};

    return runner_send_with_lease(session, "jobs", lease, "progress", request, done, context);
}

struct call *runner_attach(struct session *session, const struct lease *lease, const char *file_id,
                           const char *name, reply_fn *done, void *context)
{
    struct server_request request = {
        .path = "/runner/files/attach", .body = json_new_object(), .may_be_empty = true};

    json_set_string(request.body, "fileId", file_id);
    json_set_string(request.body, "name", name);
    return lease ? runner_send_with_lease(session, "jobs", *lease, "files", request, done, context)
                 : session_send(session, &request, done, context);
}

struct call *runner_report(struct session *session, struct lease lease, json_object *report,
                           reply_fn *done, void *context)
{
    struct server_request request = {.body = json_new_object(), .promised = "state"};

    json_object_object_foreach (report, name, value)
        json_set(request.body, name, json_object_get(value));
    return runner_send_with_lease(session, "jobs", lease, "report", request, done, context);
}

struct call *runner_heartbeat(struct session *session, reply_fn *done, void *context)
{
    struct server_request request = {
        .path = "/runner/heartbeat", .body = json_new_object(), .may_be_empty = true};

    return session_send(session, &request, done, context);
}

int64_t runner_granted_ms(json_object *lease, const struct reply *reply)
{
    const char *expiry = json_member_string(lease, "leaseExpiresAt");
    struct tm utc = {0};

    if (!expiry || !reply->server_time_ms || !strptime(expiry, "%Y-%m-%dT%H:%M:%S", &utc))
        return 0;
    return MAX(timegm(&utc) * SECOND_MS - reply->server_time_ms, 0);
}

static bool is_outage(long status)
{
    return status == 0 || status == 401 || status == 408 || status == 429 ||
           (status >= 502 && status <= 504);
}

bool failing_call_is_hopeless(struct failing_call *failing, const struct session *session,
                              const struct reply *reply, int64_t patience_ms)
{
    if (!reply->is_local && is_outage(reply->status)) {
        *failing = (struct failing_call){0};
        return false;
    }
    if (!failing->since)
        failing->since = clock_steady_ms();
    if (session_last_success_ms(session) >= failing->since + patience_ms)
        failing->late_failures++;
    /* The first of them may have left just before the end of an outage. */
    return failing->late_failures > 1;
}
