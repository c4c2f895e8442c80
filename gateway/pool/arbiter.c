#include "gateway/pool/arbiter.h"

#include "protocol/base/timer.h"

struct pronouncement {
    struct call call;
    struct timer *timer;
    struct decision decision;
    decision_fn *done;
    void *context;
};

static void pronouncement_free(struct call *call)
{
    timer_free(((struct pronouncement *)call)->timer);
    free(call);
}

static void pronounce(void *context)
{
    struct pronouncement *pronouncement = context;

    pronouncement->done(pronouncement->context, &pronouncement->decision);
    pronouncement_free(&pronouncement->call);
}

struct call *arbiter_rule(const struct arbiter *arbiter, struct decision decision,
                          decision_fn *done, void *context)
{
    struct pronouncement *pronouncement = xcalloc(1, sizeof *pronouncement);

    *pronouncement = (struct pronouncement){{pronouncement_free},
                                            timer_new(arbiter->loop, pronounce, pronouncement),
                                            decision,
                                            done,
                                            context};
    timer_set(pronouncement->timer, 0);
    return &pronouncement->call;
}

static struct call *grant_slot(const struct arbiter *arbiter, const struct slot_request *request,
                               decision_fn *done, void *context)
{
    (void)request;
    return arbiter_rule(arbiter, (struct decision){.granted = true}, done, context);
}

static void forget_slot(const struct arbiter *arbiter, const struct slot_request *request)
{
    (void)arbiter;
    (void)request;
}

static struct call *grant_turn(const struct arbiter *arbiter, const struct turn_request *request,
                               decision_fn *done, void *context)
{
    (void)request;
    return arbiter_rule(arbiter, (struct decision){.granted = true}, done, context);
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
    return (struct arbiter){grant_slot, forget_slot, grant_turn, forget_turn, loop, .replicas = 1};
}
