/* The Runner's standing with the Server. It registers, waits for approval, keeps a token and sits
 * out maintenance, so that its callers see none of that: their calls wait, and are repeated after a
 * 401. Only revocation ends it. */
#pragma once

#include "protocol/runner/handshake.h"

enum session_state {
    SESSION_CONNECTING,
    SESSION_PENDING_APPROVAL,
    SESSION_READY,
    SESSION_UNREACHABLE,
    SESSION_MAINTENANCE,
    SESSION_REVOKED,
};

/* What the pointers name must outlast the session, except the problem types, which are copied. */
struct session_setup {
    struct server server;
    const struct identity *identity;
    struct registration registration;
    void (*changed)(void *context); /* the state, or session_may_claim(), may be different */
    void *context;
};

NEVER_NULL struct session *session_new(const struct session_setup *setup);

/* Every call on it must be over or cancelled. */
void session_free(struct session *session);

/* Registers again, if these are not the types that the Server has. */
void session_offer(struct session *session, const struct string_list *problem_types);

struct loop *session_loop(const struct session *session);
enum session_state session_state(const struct session *session);
const char *session_state_name(enum session_state state);

/* Whether there is a token, and the Server has the types last offered. */
bool session_may_claim(const struct session *session);

/* When a call last succeeded, on the steady clock. */
int64_t session_last_success_ms(const struct session *session);

/* Whether the batch calls are worth trying. A new token resets it: the Server may be a newer one.
 */
bool session_may_batch(const struct session *session);
void session_note_no_batches(struct session *session);

/* Sends a request with the token. It takes over `request->body`, copies the path, and borrows the
 * parts. */
struct call *session_send(struct session *session, const struct server_request *request,
                          reply_fn *done, void *context);
