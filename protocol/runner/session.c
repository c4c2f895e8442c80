#include "protocol/runner/session.h"

#include <string.h>
#include <utlist.h>

#include "protocol/base/clock.h"
#include "protocol/base/log.h"
#include "protocol/base/retry.h"
#include "protocol/base/text.h"

#define TOKEN_ALPHABET TEXT_ALPHANUMERIC "-._~+/="
#define MAX_TOKEN_LENGTH 8192
#define MAX_SENDS 3 /* of one call, while the Server keeps turning the token down */

struct session_call {
    struct call call;
    struct session *session;
    struct server_request request;
    char *path;
    struct call *exchange; /* NULL while it waits for a token */
    unsigned token_number;
    int sends;
    reply_fn *done;
    void *context;
    struct session_call *prev, *next;
};

struct session {
    struct session_setup setup;
    struct string_list offered;
    struct string_list sent; /* the types of the latest registration */
    char *token;
    unsigned token_number; /* tells a refusal of an old token from one of the present token */
    struct session_call *calls;

    struct retry registering;
    struct retry authenticating;
    struct retry watching; /* active while the Server is closed for maintenance */

    bool registered;
    bool pending_approval;
    bool registration_closed; /* by maintenance, which may still allow the other calls */
    bool unreachable;
    bool revoked;
    bool lacks_batches;
    int64_t last_success_ms;
    enum session_state announced;
};

const char *session_state_name(enum session_state state)
{
    static const char *const names[] = {
        [SESSION_CONNECTING] = "connecting",
        [SESSION_PENDING_APPROVAL] = "pendingApproval",
        [SESSION_READY] = "ready",
        [SESSION_UNREACHABLE] = "unreachable",
        [SESSION_MAINTENANCE] = "maintenance",
        [SESSION_REVOKED] = "revoked",
    };

    return names[state];
}

static bool may_send(const struct session *session)
{
    return session->token && !retry_is_active(&session->watching);
}

bool session_may_claim(const struct session *session)
{
    return may_send(session) && session->registered;
}

enum session_state session_state(const struct session *session)
{
    if (session->revoked)
        return SESSION_REVOKED;
    if (retry_is_active(&session->watching) || session->registration_closed)
        return SESSION_MAINTENANCE;
    if (session->unreachable)
        return SESSION_UNREACHABLE;
    if (session->pending_approval)
        return SESSION_PENDING_APPROVAL;
    return session->token ? SESSION_READY : SESSION_CONNECTING;
}

/* Ends the handling of every reply that may have changed the session. */
static void announce(struct session *session, const struct reply *cause)
{
    enum session_state state = session_state(session);
    const char *url = session->setup.server.url;

    if (state != session->announced) {
        if (state == SESSION_READY)
            log_info("connected to the Server at %s", url);
        else if (state == SESSION_UNREACHABLE)
            log_warning("the Server at %s is unavailable, trying again: %s", url, cause->why.text);
        else if (state == SESSION_MAINTENANCE)
            log_warning("the Server is under maintenance, waiting for it: %s", cause->why.text);
        else if (state == SESSION_PENDING_APPROVAL)
            log_info("waiting for approval: in the manager panel of the Server at %s, open Runners "
                     "and approve \"%s\", with the fingerprint %s",
                     url, session->setup.registration.name,
                     session->setup.identity->fingerprint.hex);
    }
    session->announced = state;
    session->setup.changed(session->setup.context);
}

static bool is_maintenance(const struct reply *reply)
{
    return text_equal(reply->code, "server.maintenance");
}

static void drop_token(struct session *session)
{
    text_replace(&session->token, NULL);
    session->token_number++;
}

static void revoke_session(struct session *session)
{
    session->revoked = true;
    drop_token(session);
    retry_stop(&session->registering);
    retry_stop(&session->authenticating);
    retry_stop(&session->watching);
}

/* What any reply tells of the Server. */
static void observe(struct session *session, const struct reply *reply)
{
    session->unreachable = reply->kind == REPLY_UNAVAILABLE && !is_maintenance(reply);
    if (reply->kind == REPLY_OK)
        session->last_success_ms = clock_steady_ms();
    if (text_equal(reply->code, "runner.revoked"))
        revoke_session(session);
}

static void watch_if_closed(struct session *session, const struct reply *reply)
{
    if (is_maintenance(reply) && !retry_is_active(&session->watching))
        retry_later(&session->watching, reply->retry_after_ms);
}

/* The key is not approved, or not known. Only a registration tells whether it is revoked. */
static void register_again(struct session *session)
{
    drop_token(session);
    session->registered = false;
    if (!retry_is_active(&session->registering))
        retry_later(&session->registering, 0);
}

static void session_call_free(struct call *call)
{
    struct session_call *self = (struct session_call *)call;

    DL_DELETE(self->session->calls, self);
    call_cancel(&self->exchange);
    json_object_put(self->request.body);
    free(self->path);
    free(self);
}

static void on_call_answered(void *context, const struct reply *reply);

static void send_if_possible(struct session_call *call)
{
    struct session *session = call->session;

    if (call->exchange || !may_send(session))
        return;
    call->sends++;
    call->token_number = session->token_number;
    call->exchange =
        server_send(&session->setup.server, session->token, &call->request, on_call_answered, call);
}

static void send_waiting_calls(struct session *session)
{
    struct session_call *call;

    DL_FOREACH (session->calls, call)
        send_if_possible(call);
}

static void on_call_answered(void *context, const struct reply *reply)
{
    struct session_call *call = context;
    struct session *session = call->session;
    bool expired = reply->status == 401;
    bool unapproved = text_equal(reply->code, "runner.notApproved");
    struct reply passed_on = *reply;

    call->exchange = NULL;
    /* The trouble may lie with the one file, our own disk, or a proxy that cuts long polls. */
    if (reply->kind != REPLY_UNAVAILABLE ||
        !(call->request.sink || call->request.parts || call->request.wait_ms))
        observe(session, reply);
    watch_if_closed(session, reply);
    if (call->token_number == session->token_number && unapproved) {
        register_again(session);
    } else if (call->token_number == session->token_number && expired) {
        drop_token(session);
        retry_start(&session->authenticating);
    }

    /* A refusal of the token says nothing about what was asked. */
    if (expired || unapproved || session->revoked)
        passed_on.kind = REPLY_UNAVAILABLE;
    if ((expired || unapproved) && call->sends < MAX_SENDS) {
        send_if_possible(call);
    } else {
        call->done(call->context, &passed_on);
        session_call_free(&call->call);
    }
    if (reply->kind != REPLY_OK || session_state(session) != session->announced)
        announce(session, reply);
}

struct call *session_send(struct session *session, const struct server_request *request,
                          reply_fn *done, void *context)
{
    struct session_call *call = xcalloc(1, sizeof *call);

    *call = (struct session_call){.call = {session_call_free},
                                  .session = session,
                                  .request = *request,
                                  .path = xstrdup(request->path),
                                  .done = done,
                                  .context = context};
    call->request.path = call->path;
    DL_APPEND(session->calls, call);
    send_if_possible(call);
    return &call->call;
}

static void on_token_answered(void *context, const struct reply *reply)
{
    struct session *session = context;
    const char *token = json_member_string(reply->body, "token");

    session->authenticating.call = NULL;
    observe(session, reply);
    watch_if_closed(session, reply);
    if (reply->kind == REPLY_OK && token &&
        text_is_made_of(token, TOKEN_ALPHABET, MAX_TOKEN_LENGTH)) {
        retry_stop(&session->authenticating);
        text_replace(&session->token, token);
        session->lacks_batches = false;
        send_waiting_calls(session);
    } else if (reply->kind == REPLY_MISSING || text_equal(reply->code, "runner.notApproved")) {
        register_again(session);
    } else if (!session->revoked) {
        if (reply->kind != REPLY_UNAVAILABLE)
            log_warning("the Server gave no usable token: %s",
                        reply->kind == REPLY_OK ? "it is malformed" : reply->why.text);
        retry_later(&session->authenticating, reply->retry_after_ms);
    }
    announce(session, reply);
}

static void authenticate(void *context)
{
    struct session *session = context;

    session->authenticating.call = handshake_get_token(
        &session->setup.server, session->setup.identity, on_token_answered, session);
}

static void on_registered(void *context, const struct reply *reply)
{
    struct session *session = context;
    const char *state = reply->kind == REPLY_OK ? json_member_string(reply->body, "state") : NULL;
    bool approved = text_equal(state, "approved");

    session->registering.call = NULL;
    observe(session, reply);
    if (text_equal(state, "revoked"))
        revoke_session(session);
    session->registration_closed = is_maintenance(reply);
    if (state)
        session->pending_approval = !approved;
    session->registered = approved && string_list_equal(&session->sent, &session->offered);

    if (session->registered) {
        retry_stop(&session->registering);
    } else if (!session->revoked) {
        if (reply->kind == REPLY_REFUSED)
            log_error("the Server refused to register this Runner: %s", reply->why.text);
        retry_later(&session->registering, reply->retry_after_ms);
    }
    /* A draining Server registers nobody, but gives a token so that held jobs can finish. */
    if (!session->token && (approved || session->registration_closed))
        retry_start(&session->authenticating);
    announce(session, reply);
}

static void copy_types(struct string_list *to, const struct string_list *from)
{
    string_list_clear(to);
    string_list_add_all(to, from);
}

static void register_runner(void *context)
{
    struct session *session = context;
    struct registration registration = session->setup.registration;

    copy_types(&session->sent, &session->offered);
    registration.problem_types = &session->sent;
    session->registering.call = handshake_register(&session->setup.server, session->setup.identity,
                                                   &registration, on_registered, session);
}

static void on_health_checked(void *context, const struct reply *reply)
{
    struct session *session = context;
    json_object *maintenance = json_member(reply->body, "maintenance", json_type_object);
    const char *level = json_member_string(maintenance, "level");

    session->watching.call = NULL;
    observe(session, reply);
    if (reply->kind == REPLY_OK &&
        (!maintenance || text_equal(level, "open") || text_equal(level, "draining")))
        send_waiting_calls(session);
    else
        retry_later(&session->watching, reply->retry_after_ms);
    announce(session, reply);
}

static void check_health(void *context)
{
    struct session *session = context;
    struct server_request request = {.path = "/health", .promised = "status"};

    session->watching.call =
        server_send(&session->setup.server, NULL, &request, on_health_checked, session);
}

void session_offer(struct session *session, const struct string_list *problem_types)
{
    if (session->revoked || string_list_equal(problem_types, &session->offered))
        return;
    copy_types(&session->offered, problem_types);
    session->registered = false;
    retry_start(&session->registering);
}

struct loop *session_loop(const struct session *session)
{
    return session->setup.server.loop;
}

int64_t session_last_success_ms(const struct session *session)
{
    return session->last_success_ms;
}

bool session_may_batch(const struct session *session)
{
    return !session->lacks_batches;
}

void session_note_no_batches(struct session *session)
{
    session->lacks_batches = true;
}

struct session *session_new(const struct session_setup *setup)
{
    struct session *session = xcalloc(1, sizeof *session);
    struct loop *loop = setup->server.loop;

    session->setup = *setup;
    retry_init(&session->registering, loop, register_runner, session);
    retry_init(&session->authenticating, loop, authenticate, session);
    retry_init(&session->watching, loop, check_health, session);
    session_offer(session, setup->registration.problem_types);
    return session;
}

void session_free(struct session *session)
{
    retry_destroy(&session->registering);
    retry_destroy(&session->authenticating);
    retry_destroy(&session->watching);
    string_list_clear(&session->offered);
    string_list_clear(&session->sent);
    free(session->token);
    free(session);
}
