#include "gateway/doctor/server_check.h"

#include "gateway/doctor/findings.h"
#include "protocol/base/text.h"
#include "protocol/runner/handshake.h"

#define SUBJECT "Server"
#define UNKNOWN "unknown"
#define NO_SUCH_ID "00000000-0000-0000-0000-000000000000"

struct interview {
    struct server server;
    json_object *findings;
    char *token;
    struct reply reply; /* the latest; its body is ours */
};

static void keep_reply(void *context, const struct reply *reply)
{
    struct interview *interview = context;

    json_object_put(interview->reply.body);
    interview->reply = *reply;
    json_object_get(reply->body);
    loop_stop(interview->server.loop);
}

/* Takes the request's body over. The reply lasts until the next one. */
static const struct reply *ask(struct interview *interview, struct server_request request)
{
    server_send(&interview->server, interview->token, &request, keep_reply, interview);
    loop_run(interview->server.loop);
    json_object_put(request.body);
    return &interview->reply;
}

static bool check_health(struct interview *interview)
{
    const struct reply *reply =
        ask(interview, (struct server_request){.path = "/health", .promised = "status"});
    json_object *maintenance = json_member(reply->body, "maintenance", json_type_object);
    const char *level = json_member_string(maintenance, "level");

    if (reply->kind != REPLY_OK)
        findings_problem(interview->findings, SUBJECT,
                         "check server.url, and server.ca_file and server.proxy if they are needed",
                         "cannot reach it: %s", reply->why.text);
    else if (level && !text_equal(level, "open"))
        findings_warning(interview->findings, SUBJECT, "wait; the gateway resumes by itself",
                         "it is under maintenance (%s), and hands out no jobs", level);
    return reply->kind == REPLY_OK;
}

static const char *check_approval(struct interview *interview, const struct identity *identity)
{
    const struct reply *reply = &interview->reply;

    handshake_get_token(&interview->server, identity, keep_reply, interview);
    loop_run(interview->server.loop);
    if (reply->kind == REPLY_OK) {
        interview->token = xstrdup(json_member_string(reply->body, "token"));
        return "approved";
    }
    if (reply->kind == REPLY_MISSING) {
        findings_warning(interview->findings, SUBJECT,
                         "start `aj-gateway run`, then approve the Runner in the manager panel",
                         "it does not know this key yet");
        return "unregistered";
    }
    if (text_equal(reply->code, "runner.notApproved") ||
        text_equal(reply->code, "runner.revoked")) {
        findings_problem(interview->findings, SUBJECT,
                         "approve it under Runners in the manager panel. If it is revoked there, "
                         "move the key file away to get a new key",
                         "the Runner with the fingerprint %s is not approved",
                         identity->fingerprint.hex);
        return "not approved";
    }
    findings_problem(interview->findings, SUBJECT, "try again, and see the Server's log",
                     "it gives no token: %s", reply->why.text);
    return UNKNOWN;
}

static const struct reply *renew_no_leases(struct interview *interview)
{
    json_object *body = json_new_object();

    json_set(body, "jobs", json_new_array());
    return ask(interview, (struct server_request){.path = "/runner/jobs/leases",
                                                  .body = body,
                                                  .promised = "results",
                                                  .may_be_missing = true});
}

static const struct reply *release_no_job(struct interview *interview)
{
    json_object *body = json_new_object();

    json_set_string(body, "leaseToken", NO_SUCH_ID);
    return ask(interview, (struct server_request){.path = "/runner/jobs/" NO_SUCH_ID "/release",
                                                  .body = body,
                                                  .may_be_missing = true});
}

/* Batches came with 0.2, and `release` with 0.1. A missing call and a missing job are both 404,
 * but only the second has a `detail`. */
static const char *find_generation(struct interview *interview)
{
    const struct reply *reply = renew_no_leases(interview);

    if (reply->kind == REPLY_OK)
        return "0.2";
    if (reply->kind != REPLY_MISSING || json_has(reply->body, "detail"))
        return UNKNOWN;
    reply = release_no_job(interview);
    if (reply->kind != REPLY_MISSING)
        return UNKNOWN;
    return json_has(reply->body, "detail") ? "0.1" : GENERATION_WITHOUT_TAGS;
}

json_object *server_check(const struct config *config, const struct identity *identity,
                          json_object *findings)
{
    const struct server_config *server = &config->server;
    struct interview interview = {
        .server = {loop_new(), server->url, {server->ca_file, server->proxy}},
        .findings = findings,
    };
    json_object *facts = json_new_object();
    bool reachable = check_health(&interview);
    const char *approval = reachable && identity ? check_approval(&interview, identity) : UNKNOWN;
    const char *generation = interview.token ? find_generation(&interview) : UNKNOWN;

    if (text_equal(generation, GENERATION_WITHOUT_TAGS))
        findings_warning(findings, SUBJECT, "upgrade it to 0.1 or later",
                         "it is older than 0.1, so it ignores tags and never queues a failed job "
                         "again");
    json_set_string(facts, "url", server->url);
    json_set_bool(facts, "reachable", reachable);
    json_set_string(facts, "generation", generation);
    json_set_string(facts, "approval", approval);
    json_set_string(facts, "fingerprint", identity ? identity->fingerprint.hex : NULL);

    json_object_put(interview.reply.body);
    free(interview.token);
    loop_free(interview.server.loop);
    return facts;
}
