#include "gateway/cli/doctor/server_check.h"

#include "gateway/cli/doctor/findings.h"
#include "gateway/redis/client.h"
#include "protocol/base/text.h"
#include "protocol/problem/package.h"
#include "protocol/runner/handshake.h"
#include "protocol/runner/session.h"

#define SUBJECT "Server"
#define UNKNOWN "unknown"
#define NO_SUCH_ID "00000000-0000-0000-0000-000000000000"

/* Why the Server gives a key that it knows no token. */
enum refusal {
    REFUSAL_UNEXPLAINED,
    REFUSAL_PENDING,
    REFUSAL_REVOKED,
};

struct server_check {
    const struct config *config;
    struct server server;
    enum refusal refusal;
    json_object *findings;
    char *token;
    struct reply reply; /* the latest; its body is ours */
};

static void on_replied(void *context, const struct reply *reply)
{
    struct server_check *check = context;

    json_object_put(check->reply.body);
    check->reply = *reply;
    json_object_get(reply->body);
    loop_stop(check->server.loop);
}

/* Takes the request's body over. The reply lasts until the next one. */
static const struct reply *ask(struct server_check *check, struct server_request request)
{
    server_send(&check->server, check->token, &request, on_replied, check);
    loop_run(check->server.loop);
    json_object_put(request.body);
    return &check->reply;
}

static bool check_health(struct server_check *check)
{
    const struct reply *reply =
        ask(check, (struct server_request){.path = "/health", .promised = "status"});
    json_object *maintenance = json_member(reply->body, "maintenance", json_type_object);
    const char *level = json_member_string(maintenance, "level");

    if (reply->kind != REPLY_OK)
        findings_problem(check->findings, SUBJECT,
                         "check server.url, and server.ca_file and server.proxy if they are needed",
                         "cannot reach it: %s", reply->why.text);
    else if (level && !text_equal(level, "open"))
        findings_warning(check->findings, SUBJECT, "wait; the gateway resumes by itself",
                         "it is under maintenance (%s), and hands out no jobs", level);
    return reply->kind == REPLY_OK;
}

/* False only if Redis shows that none runs. A private Redis runs only with its gateway. */
static bool gateway_may_run(const struct config *config, bool *waits_for_approval)
{
    struct error ignored;
    struct redis_client *client = redis_client_open(&config->redis, config->state_dir, &ignored);
    json_object *overview =
        client ? redis_client_view(client, &(struct view){.kind = VIEW_OVERVIEW}, &ignored) : NULL;
    json_object *instances = json_member(overview, "instances", json_type_array);
    size_t count = instances ? json_object_array_length(instances) : 0;
    bool may_run = instances ? count > 0 : client || config->redis.url;

    for (size_t i = 0; i < count; i++)
        *waits_for_approval |=
            text_equal(json_member_string(json_object_array_get_idx(instances, i), "session"),
                       session_state_name(SESSION_PENDING_APPROVAL));
    json_object_put(overview);
    redis_client_close(client);
    return may_run;
}

static const struct reply *register_again(struct server_check *check,
                                          const struct identity *identity)
{
    const struct config *config = check->config;
    const struct runner_config *runner = &config->runner;
    struct string_list types = {0};

    for (size_t i = 0; i < config->backend_count; i++) {
        const struct string_list *served = &config->backends[i].problem_types;

        for (size_t k = 0; k < served->count; k++)
            if (!string_list_has(&types, served->items[k]))
                string_list_add(&types, served->items[k]);
    }
    if (config->judging.output_only && !string_list_has(&types, OUTPUT_ONLY_TYPE))
        string_list_add(&types, OUTPUT_ONLY_TYPE);
    handshake_register(
        &check->server, identity,
        &(struct registration){runner->name, runner->external, &runner->tags, &types}, on_replied,
        check);
    loop_run(check->server.loop);
    string_list_clear(&types);
    return &check->reply;
}

/* The Server refuses a token to a waiting key and to a revoked one in the same words. Only a
 * registration tells them apart, and that replaces the last one. A running gateway registers again
 * and again while it waits, so it is asked instead. */
static enum refusal explain_refusal(struct server_check *check, const struct identity *identity)
{
    bool waits_for_approval = false;

    if (text_equal(check->reply.code, "runner.revoked"))
        return REFUSAL_REVOKED;
    if (gateway_may_run(check->config, &waits_for_approval))
        return waits_for_approval ? REFUSAL_PENDING : REFUSAL_UNEXPLAINED;

    const struct reply *reply = register_again(check, identity);
    const char *state = reply->kind == REPLY_OK ? json_member_string(reply->body, "state") : NULL;
    if (text_equal(reply->code, "runner.revoked") || text_equal(state, "revoked"))
        return REFUSAL_REVOKED;
    return text_equal(state, "pendingApproval") ? REFUSAL_PENDING : REFUSAL_UNEXPLAINED;
}

static void report_refusal(const struct server_check *check, const struct identity *identity)
{
    static const struct {
        const char *state;
        const char *remedy;
    } texts[] = {
        [REFUSAL_UNEXPLAINED] = {"is not approved",
                                 "approve it under Runners in the manager panel. If it is revoked "
                                 "there, move the key file away to get a new key"},
        [REFUSAL_PENDING] = {"waits for approval", "approve it under Runners in the manager panel"},
        [REFUSAL_REVOKED] = {"is revoked, which is permanent",
                             "move the key file away, start `aj-gateway run`, and have the new key "
                             "approved"},
    };

    findings_problem(check->findings, SUBJECT, texts[check->refusal].remedy,
                     "the Runner with the fingerprint %s %s", identity->fingerprint.hex,
                     texts[check->refusal].state);
}

static const char *check_approval(struct server_check *check, const struct identity *identity)
{
    const struct reply *reply = &check->reply;

    handshake_get_token(&check->server, identity, on_replied, check);
    loop_run(check->server.loop);
    if (reply->kind == REPLY_OK) {
        check->token = xstrdup(json_member_string(reply->body, "token"));
        return "approved";
    }
    if (reply->kind == REPLY_MISSING) {
        findings_warning(check->findings, SUBJECT,
                         "start `aj-gateway run`, then approve the Runner in the manager panel",
                         "it does not know this key yet");
        return "unregistered";
    }
    if (text_equal(reply->code, "runner.notApproved") ||
        text_equal(reply->code, "runner.revoked")) {
        check->refusal = explain_refusal(check, identity);
        report_refusal(check, identity);
        return "not approved";
    }
    findings_problem(check->findings, SUBJECT, "try again, and see the Server's log",
                     "it gives no token: %s", reply->why.text);
    return UNKNOWN;
}

static const struct reply *renew_no_leases(struct server_check *check)
{
    json_object *body = json_new_object();

    json_set(body, "jobs", json_new_array());
    return ask(check, (struct server_request){.path = "/runner/jobs/leases",
                                              .body = body,
                                              .promised = "results",
                                              .may_be_missing = true});
}

static const struct reply *release_no_job(struct server_check *check)
{
    json_object *body = json_new_object();

    json_set_string(body, "leaseToken", NO_SUCH_ID);
    return ask(check, (struct server_request){.path = "/runner/jobs/" NO_SUCH_ID "/release",
                                              .body = body,
                                              .may_be_missing = true});
}

/* Batches came with 0.2, and `release` with 0.1. A missing call and a missing job are both 404,
 * but only the second has a `detail`. */
static const char *find_generation(struct server_check *check)
{
    const struct reply *reply = renew_no_leases(check);

    if (reply->kind == REPLY_OK)
        return "0.2";
    if (reply->kind != REPLY_MISSING || json_has(reply->body, "detail"))
        return UNKNOWN;
    reply = release_no_job(check);
    if (reply->kind != REPLY_MISSING)
        return UNKNOWN;
    return json_has(reply->body, "detail") ? "0.1" : GENERATION_WITHOUT_TAGS;
}

json_object *server_check(const struct config *config, const struct identity *identity,
                          json_object *findings)
{
    const struct server_config *server = &config->server;
    struct server_check check = {
        .config = config,
        .server = {loop_new(), server->url, {server->ca_file, server->proxy}},
        .findings = findings,
    };
    json_object *facts = json_new_object();
    bool reachable = check_health(&check);
    const char *approval = reachable && identity ? check_approval(&check, identity) : UNKNOWN;
    const char *generation = check.token ? find_generation(&check) : UNKNOWN;

    if (text_equal(generation, GENERATION_WITHOUT_TAGS))
        findings_warning(findings, SUBJECT, "upgrade it to 0.1 or later",
                         "it is older than 0.1, so it ignores tags and never queues a failed job "
                         "again");
    json_set_string(facts, "url", server->url);
    json_set_bool(facts, "reachable", reachable);
    json_set_string(facts, "generation", generation);
    json_set_string(facts, "approval", approval);
    if (check.refusal != REFUSAL_UNEXPLAINED)
        json_set_bool(facts, "revoked", check.refusal == REFUSAL_REVOKED);
    json_set_string(facts, "fingerprint", identity ? identity->fingerprint.hex : NULL);

    json_object_put(check.reply.body);
    free(check.token);
    loop_free(check.server.loop);
    return facts;
}
