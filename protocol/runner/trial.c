#include "protocol/runner/trial.h"

#include "protocol/base/clock.h"

bool trial_claim_read(struct trial_claim *claim, json_object *document)
{
    struct lease lease = {json_member_string(document, "trialId"),
                          json_member_string(document, "leaseToken")};

    if (!lease_is_usable(lease))
        return false;
    *claim = (struct trial_claim){.document = json_object_get(document), .lease = lease};
    stored_file_read(&claim->package, json_member_string(document, "packageFileId"),
                     json_member_string(document, "packageSha256"));
    return true;
}

void trial_claim_clear(struct trial_claim *claim)
{
    json_object_put(claim->document);
    *claim = (struct trial_claim){0};
}

struct call *trial_claim(struct session *session, int64_t lease_ms, reply_fn *done, void *context)
{
    struct server_request request = {.path = "/runner/trials/claim",
                                     .body = runner_ask_for_lease(lease_ms),
                                     .promised = "trialId",
                                     .may_be_empty = true,
                                     .may_be_missing = true};

    return session_send(session, &request, done, context);
}

struct call *trial_renew(struct session *session, struct lease lease, int64_t lease_ms,
                         reply_fn *done, void *context)
{
    struct server_request request = {.body = runner_ask_for_lease(lease_ms),
                                     .promised = "leaseExpiresAt"};

    return runner_send_with_lease(session, "trials", lease, "lease", request, done, context);
}

struct call *trial_report(struct session *session, struct lease lease, const char *measurement,
                          const char *failure, reply_fn *done, void *context)
{
    struct server_request request = {.body = json_new_object(), .promised = "state"};

    json_set_string(request.body, "measurement", measurement);
    json_set_string(request.body, "failureReason", failure);
    return runner_send_with_lease(session, "trials", lease, "report", request, done, context);
}
