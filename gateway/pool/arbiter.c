#include "gateway/pool/arbiter.h"

#include "protocol/base/timer.h"

struct local_decision {
    struct call call;
    struct timer *timer;
    struct decision decision;
    decision_fn *done;
    void *context;
};

static void local_decision_free(struct call *call)
{
    timer_free(((struct local_decision *)call)->timer);
    free(call);
}

static void on_next_turn(void *context)
{
    struct local_decision *local = context;

    local->done(local->context, &local->decision);
    local_decision_free(&local->call);
}

struct call *arbiter_decide(const struct arbiter *arbiter, struct decision decision,
                            decision_fn *done, void *context)
{
    struct local_decision *local = xcalloc(1, sizeof *local);

    *local = (struct local_decision){{local_decision_free},
                                     timer_new(arbiter->loop, on_next_turn, local),
                                     decision,
                                     done,
                                     context};
    timer_set(local->timer, 0);
    return &local->call;
}

static struct call *grant_slot(const struct arbiter *arbiter, const struct slot_request *request,
                               decision_fn *done, void *context)
{
    (void)request;
    return arbiter_decide(arbiter, (struct decision){.granted = true}, done, context);
}

static void forget_slot(const struct arbiter *arbiter, const struct slot_request *request)
{
    (void)arbiter;
    (void)request;
}

static void forget_line(const struct arbiter *arbiter, const char *backend)
{
    (void)arbiter;
    (void)backend;
}

static struct call *grant_turn(const struct arbiter *arbiter, const struct turn_request *request,
                               decision_fn *done, void *context)
{
    (void)request;
    return arbiter_decide(arbiter, (struct decision){.granted = true}, done, context);
}

static void forget_turn(const struct arbiter *arbiter, const struct turn_request *request,
                        json_object *previous)
{
    (void)arbiter;
    (void)request;
    (void)previous;
}

struct arbiter arbiter_alone(struct loop *loop)
{
    return (struct arbiter){grant_slot,  forget_slot, forget_line,  grant_turn,
                            forget_turn, loop,        .replicas = 1};
}
