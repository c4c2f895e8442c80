/* After each change in the pool, every waiting loss is held against its backend's latest checks,
 * and a check is started if it needs one.
 *
 * When something goes wrong:
 * - A backend that goes down, falls sick or is removed refuses its losses, which are then run
 * again.
 * - A sick backend that neither passes a check nor goes down is given `jobs.patience`. */
#include "gateway/pool/vouch.h"

#include <utlist.h>

#include "protocol/base/timer.h"

struct vouch_wait {
    struct call call;
    struct vouch_queue *queue;
    struct backend *backend; /* NULL once it has its answer */
    struct loss loss;
    bool is_copy;
    enum vouching vouching;
    struct timer *end;
    vouch_fn *done;
    void *context;
    struct vouch_wait *prev, *next;
};

static void vouch_wait_free(struct call *call)
{
    struct vouch_wait *wait = (struct vouch_wait *)call;

    DL_DELETE(wait->queue->waits, wait);
    wait->queue->jobs -= !wait->is_copy;
    timer_free(wait->end);
    free(wait);
}

static void on_wait_ended(void *context)
{
    struct vouch_wait *wait = context;
    struct error why = {0};

    /* A healthy backend's check comes as soon as a slot is free, however long its jobs take. */
    if (wait->backend && backend_status(wait->backend)->state == HEALTH_UP &&
        !backend_status(wait->backend)->is_overloaded) {
        timer_set(wait->end, backend_context(wait->backend)->patience_ms);
        return;
    }
    if (wait->backend)
        error_set(
            &why,
            "no working backend for %s; %s has passed no check since it failed the solution: %s",
            clock_format_duration(backend_context(wait->backend)->patience_ms).text,
            backend_config(wait->backend)->name, backend_status(wait->backend)->last_error.text);
    wait->done(wait->context, wait->vouching, why.text);
    vouch_wait_free(&wait->call);
}

static void answer(struct vouch_wait *wait, enum vouching vouching)
{
    wait->backend = NULL;
    wait->vouching = vouching;
    timer_set(wait->end, 0);
}

struct call *vouch_wait(struct vouch_queue *queue, struct loop *loop, struct backend *backend,
                        struct loss loss, vouch_fn *done, void *context)
{
    struct vouch_wait *wait = xcalloc(1, sizeof *wait);

    *wait = (struct vouch_wait){.call = {vouch_wait_free},
                                .queue = queue,
                                .backend = backend,
                                .loss = loss,
                                .end = timer_new(loop, on_wait_ended, wait),
                                .done = done,
                                .context = context};
    DL_APPEND(queue->waits, wait);
    wait->is_copy = backend && backend_config(backend)->shadow;
    queue->jobs += !wait->is_copy;
    if (backend)
        timer_set(wait->end, backend_context(backend)->patience_ms);
    else
        answer(wait, VOUCHING_REFUSED);
    return &wait->call;
}

void vouch_review(struct vouch_queue *queue, bool is_idle)
{
    struct vouch_wait *wait;

    DL_FOREACH (queue->waits, wait) {
        if (!wait->backend)
            continue;
        struct health *health = backend_health(wait->backend);
        enum vouching vouching = health_vouch(health, &wait->loss);

        if (vouching == VOUCHING_PENDING)
            health_check_if_due(health, &wait->loss, is_idle);
        else
            answer(wait, vouching);
    }
}

void vouch_forget(struct vouch_queue *queue, const struct backend *backend)
{
    struct vouch_wait *wait;

    DL_FOREACH (queue->waits, wait)
        if (wait->backend == backend)
            answer(wait, VOUCHING_REFUSED);
}
