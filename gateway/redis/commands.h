/* What an operator asks of the gateways. An order goes through Redis to every replica, and each
 * answers once it has taken effect. A wish, such as a pause, is also kept in aj:control. */
#pragma once

#include "gateway/redis/link.h"

/* An order that a gateway has not taken up by then is void, though a wish stays. It is longer than
 * a dead instance stays on the books. */
#define ORDER_LIFETIME_MS (15 * SECOND_MS)

/* The fields of aj:control. */
#define CONTROL_PAUSED "paused"
#define CONTROL_DRAIN_PREFIX "drain:"

/* The backend that such a field drains, or NULL. */
const char *control_drained_backend(const char *field);

enum order_action {
    ORDER_PAUSE,
    ORDER_RESUME,
    ORDER_DRAIN,
    ORDER_ENABLE,
    ORDER_RETRY,
    ORDER_FAIL,
    ORDER_RELOAD,
    ORDER_ACTION_COUNT,
};

/* As the command is called. */
const char *order_action_name(enum order_action action);

struct order {
    enum order_action action;
    const char *target; /* a backend or a job; NULL for an action that has none */
    const char *by;     /* who gave it */
    const char *reason; /* why a job is to fail; may be NULL */

    /* The backends that may be named while no gateway runs to say which there are; may be NULL. */
    const struct string_list *configured;
};

enum order_end {
    ORDER_OBEYED,
    ORDER_REFUSED,    /* no such backend or job, a bad configuration, and the like */
    ORDER_NO_GATEWAY, /* none is running; a wish is kept for the next that starts */
    ORDER_UNANSWERED, /* a gateway kept silent, or Redis was lost */
};

/* `message` says what happened, for the operator. It may have several lines. */
typedef void order_done_fn(void *context, enum order_end end, const char *message);

/* Only while the link is up, which it never blocks. `order` is copied. */
struct call *order_give(struct loop *loop, struct link *link, const char *namespace,
                        const struct order *order, order_done_fn *done, void *context);
