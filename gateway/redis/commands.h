/* What an operator asks of the gateways. A command goes through Redis to every replica, and each
 * answers once it has taken effect. A setting, such as a pause, is also kept in aj:control. */
#pragma once

#include "gateway/redis/link.h"

/* A command that a gateway has not taken up by then is void, though a setting stays. It is longer
 * than a dead instance stays on the books. */
#define COMMAND_LIFETIME_MS (15 * SECOND_MS)

/* The fields of aj:control. */
#define CONTROL_PAUSED "paused"
#define CONTROL_DRAIN_PREFIX "drain:"

/* The backend that such a field drains, or NULL. */
const char *control_drained_backend(const char *field);

/* The backend with `drained: true` that it enables, or NULL. */
const char *control_enabled_backend(const char *field);

enum command_action {
    COMMAND_PAUSE,
    COMMAND_RESUME,
    COMMAND_DRAIN,
    COMMAND_ENABLE,
    COMMAND_RETRY,
    COMMAND_FAIL,
    COMMAND_RELOAD,
    COMMAND_DISMISS, /* it only changes the records, so it needs no gateway */
    COMMAND_ACTION_COUNT,
};

/* As the command is called. */
const char *command_action_name(enum command_action action);

struct operator_command {
    enum command_action action;
    const char *target; /* a backend, or a part of an id; NULL for an action that has none */
    const char *by;     /* who gave it */
    const char *reason; /* may be NULL */
    int64_t until_ms;   /* the wall time at which a drain ends; 0 if none does */

    /* Has the backends that may be named while no gateway runs to say which there are. May be NULL.
     */
    const struct config *config;
};

enum command_end {
    COMMAND_OBEYED,
    COMMAND_REFUSED,    /* no such backend or job, a bad configuration, and the like */
    COMMAND_NO_GATEWAY, /* none is running; a setting is kept for the next that starts */
    COMMAND_UNANSWERED, /* a gateway kept silent, or Redis was lost */
};

/* `message` says what happened, for the operator. It may have several lines. */
typedef void command_done_fn(void *context, enum command_end end, const char *message);

/* Only while the link is up, which it never blocks. `command` is copied. */
struct call *operator_command_send(struct loop *loop, struct link *link, const char *namespace,
                                   const struct operator_command *command, command_done_fn *done,
                                   void *context);
