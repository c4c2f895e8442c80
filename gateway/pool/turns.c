/* The first job in the queue asks the arbiter for the turn, keeps it until its submission is stored
 * or surely is not, and passes it on with its notes. The judge's interval then lies before the
 * next.
 *
 * When something goes wrong:
 * - A turn that is never passed ends after TURN_MS.
 * - If the backend stops taking work, every waiter is sent away, to look for another. */
#include "gateway/pool/turns.h"

#include <sys/param.h>
#include <utlist.h>

#include "protocol/base/retry.h"
#include "protocol/base/text.h"

struct turn_waiter {
    struct call call;
    struct turns *turns;
    const char *job_id;
    turn_fn *done;
    void *context;
    struct turn_waiter *prev, *next;
};

struct turns {
    const struct backend_context *backend;
    const struct health *health;
    struct turn_waiter *waiters;
    struct retry asking; /* for the first waiter */
    int64_t asked_at;
    const char *holder;
    int64_t closed_until;  /* steady time: the end of the holder's turn, or of the interval */
    json_object *previous; /* for when the arbiter has none */
};

static struct turn_request request_for(const struct turns *turns, const char *job_id)
{
    return (struct turn_request){turns->backend->name, job_id,
                                 turns->backend->judge->submit_interval_ms};
}

static void tell_arbiter(struct turns *turns, const char *job_id, json_object *previous)
{
    const struct arbiter *arbiter = turns->backend->arbiter;
    struct turn_request request = request_for(turns, job_id);

    arbiter->pass_turn(arbiter, &request, previous);
}

static void plan_next(struct turns *turns, int64_t at_least_ms)
{
    int64_t wait_ms = MAX(turns->closed_until - clock_steady_ms(), at_least_ms);

    /* Waiters must not sit out a long pause on a backend that has gone down. */
    if (turns->waiters && !turns->asking.call)
        timer_set(turns->asking.timer, MIN(wait_ms, SECOND_MS));
}

static void stop_waiting(struct call *call)
{
    struct turn_waiter *waiter = (struct turn_waiter *)call;
    struct turns *turns = waiter->turns;

    if (waiter == turns->waiters && turns->asking.call) {
        call_cancel(&turns->asking.call);
        tell_arbiter(turns, waiter->job_id, NULL);
    }
    DL_DELETE(turns->waiters, waiter);
    free(waiter);
    plan_next(turns, 0);
}

static void answer_first(struct turns *turns, const struct turn *turn)
{
    struct turn_waiter *waiter = turns->waiters;

    DL_DELETE(turns->waiters, waiter);
    waiter->done(waiter->context, turn);
    free(waiter);
    plan_next(turns, 0);
}

static void on_turn_decided(void *context, const struct decision *decision)
{
    struct turns *turns = context;

    turns->asking.call = NULL;
    if (!decision->granted) {
        plan_next(turns, decision->wait_ms);
        return;
    }
    turns->holder = turns->waiters->job_id;
    turns->closed_until = clock_steady_ms() + TURN_MS;
    answer_first(turns, &(struct turn){turns->asked_at,
                                       decision->previous ? decision->previous : turns->previous});
}

static void serve_first_waiter(void *context)
{
    struct turns *turns = context;
    const struct arbiter *arbiter = turns->backend->arbiter;

    if (!turns->waiters)
        return;
    if (!health_allows_calls(turns->health) || context_is_absent(turns->backend) ||
        turns->backend->is_retired) {
        answer_first(turns, NULL);
        timer_set(turns->asking.timer, 0);
    } else if (clock_steady_ms() < turns->closed_until) {
        plan_next(turns, 0);
    } else {
        struct turn_request request = request_for(turns, turns->waiters->job_id);

        turns->asked_at = clock_steady_ms();
        turns->asking.call = arbiter->take_turn(arbiter, &request, on_turn_decided, turns);
    }
}

struct call *turns_wait(struct turns *turns, const char *job_id, turn_fn *done, void *context)
{
    struct turn_waiter *waiter = xcalloc(1, sizeof *waiter);

    *waiter = (struct turn_waiter){
        .call = {stop_waiting}, .turns = turns, .job_id = job_id, .done = done, .context = context};
    DL_APPEND(turns->waiters, waiter);
    retry_start(&turns->asking);
    return &waiter->call;
}

void turns_pass(struct turns *turns, const char *job_id, json_object *previous)
{
    tell_arbiter(turns, job_id, previous);
    if (!text_equal(turns->holder, job_id))
        return;
    turns->holder = NULL;
    turns->closed_until = clock_steady_ms() + turns->backend->judge->submit_interval_ms;
    if (previous) {
        json_object_put(turns->previous);
        turns->previous = json_parse_stored(json_print(previous), json_type_object);
    }
    plan_next(turns, 0);
}

struct turns *turns_new(const struct backend_context *context, struct health *health)
{
    struct turns *turns = xcalloc(1, sizeof *turns);

    turns->backend = context;
    turns->health = health;
    retry_init(&turns->asking, context->loop, serve_first_waiter, turns);
    return turns;
}

void turns_free(struct turns *turns)
{
    retry_destroy(&turns->asking);
    json_object_put(turns->previous);
    free(turns);
}
