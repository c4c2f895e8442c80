#include "protocol/runner/trial.h"

#include "protocol/base/clock.h"
#include "protocol/base/text.h"

#define MAX_WARNINGS 10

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

void trial_add_warnings(char **measurement, char **failure, const struct string_list *warnings)
{
    struct string_list shown = {0};

    for (size_t i = 0; i < warnings->count && i < MAX_WARNINGS; i++)
        string_list_add(&shown, warnings->items[i]);
    if (warnings->count > shown.count)
        string_list_printf(&shown, "%zu more are in the gateway's log",
                           warnings->count - shown.count);

    if (shown.count && *measurement) {
        json_object *document = json_parse_stored(*measurement, json_type_object);

        json_set(document, "warnings", json_new_strings(&shown));
        text_replace(measurement, json_print(document));
        json_object_put(document);
    }
    for (size_t i = 0; *failure && i < shown.count; i++) {
        char *longer = xasprintf("%s. Warning: %s", *failure, shown.items[i]);

        free(*failure);
        *failure = longer;
    }
    string_list_clear(&shown);
}
