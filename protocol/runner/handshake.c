#include "protocol/runner/handshake.h"

#include <sys/utsname.h>
#include <unistd.h>

struct handshake {
    struct call call;
    struct call *step;
    const struct server *server;
    const struct identity *identity;
    struct server_request signed_request;
    bool for_new_key_too;
    reply_fn *done;
    void *context;
};

static void handshake_free(struct call *call)
{
    struct handshake *handshake = (struct handshake *)call;

    call_cancel(&handshake->step);
    json_object_put(handshake->signed_request.body);
    free(handshake);
}

static void on_handshake_ended(void *context, const struct reply *reply)
{
    struct handshake *handshake = context;

    handshake->step = NULL;
    handshake->done(handshake->context, reply);
    handshake_free(&handshake->call);
}

static void on_challenge_answered(void *context, const struct reply *reply)
{
    struct handshake *handshake = context;
    const char *nonce = json_member_string(reply->body, "nonce");

    if (reply->kind == REPLY_OK && nonce) {
        char *signature = identity_sign(handshake->identity, nonce);

        json_set_string(handshake->signed_request.body, "nonce", nonce);
        json_set_string(handshake->signed_request.body, "signature", signature);
        free(signature);
    } else if (reply->kind != REPLY_MISSING || !handshake->for_new_key_too) {
        on_handshake_ended(handshake, reply);
        return;
    }
    handshake->step = server_send(handshake->server, NULL, &handshake->signed_request,
                                  on_handshake_ended, handshake);
}

static json_object *fingerprint_body(const struct identity *identity)
{
    json_object *body = json_new_object();

    json_set_string(body, "fingerprint", identity->fingerprint.hex);
    return body;
}

static struct call *start_handshake(struct handshake plan)
{
    struct handshake *handshake = xcalloc(1, sizeof *handshake);
    struct server_request challenge = {.path = "/runner/auth/challenge",
                                       .body = fingerprint_body(plan.identity),
                                       .promised = "nonce",
                                       .may_be_missing = true};

    *handshake = plan;
    handshake->call.cancel = handshake_free;
    handshake->step = server_send(plan.server, NULL, &challenge, on_challenge_answered, handshake);
    json_object_put(challenge.body);
    return &handshake->call;
}

/* The gateway's own, since the judges are many. Without it the panel says "never connected". */
static json_object *describe_machine(void)
{
    json_object *machine = json_new_object();
    struct utsname system = {0};

    uname(&system);
    json_set_string(machine, "os", system.sysname);
    json_set_string(machine, "cpu", system.machine);
    json_set_int(machine, "cores", sysconf(_SC_NPROCESSORS_ONLN));
    json_set_int(machine, "memoryBytes", (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    return machine;
}

struct call *handshake_register(const struct server *server, const struct identity *identity,
                                const struct registration *registration, reply_fn *done,
                                void *context)
{
    json_object *body = json_new_object();
    char *public_key = identity_public_key(identity);

    json_set_string(body, "name", registration->name);
    json_set_string(body, "product", "aj-gateway");
    json_set_string(body, "version", AJ_VERSION);
    json_set_string(body, "publicKey", public_key);
    json_set(body, "problemTypes", json_new_strings(registration->problem_types));
    json_set_bool(body, "external", registration->external);
    json_set(body, "machine", describe_machine());
    if (registration->tags->count)
        json_set(body, "tags", json_new_strings(registration->tags));
    free(public_key);

    return start_handshake((struct handshake){
        .server = server,
        .identity = identity,
        .signed_request = {.path = "/runner/register", .body = body, .promised = "state"},
        .for_new_key_too = true,
        .done = done,
        .context = context});
}

struct call *handshake_get_token(const struct server *server, const struct identity *identity,
                                 reply_fn *done, void *context)
{
    return start_handshake((struct handshake){.server = server,
                                              .identity = identity,
                                              .signed_request = {.path = "/runner/auth/token",
                                                                 .body = fingerprint_body(identity),
                                                                 .promised = "token"},
                                              .done = done,
                                              .context = context});
}
