#include "gateway/pool/deadline.h"

#include <stdlib.h>

#include "protocol/base/clock.h"

#define FROZEN_MS SECOND_MS /* a timer is never so late otherwise */

struct deadline {
    struct timer *timer;
    int64_t due_at;
    timer_fn *passed;
    void *context;
};

static void on_deadline_due(void *context)
{
    struct deadline *deadline = context;
    int64_t late_ms = clock_steady_ms() - deadline->due_at;

    if (late_ms > FROZEN_MS)
        deadline_set(deadline, late_ms);
    else
        deadline->passed(deadline->context);
}

struct deadline *deadline_new(struct loop *loop, timer_fn *passed, void *context)
{
    struct deadline *deadline = xcalloc(1, sizeof *deadline);

    *deadline = (struct deadline){
        .timer = timer_new(loop, on_deadline_due, deadline), .passed = passed, .context = context};
    return deadline;
}

void deadline_set(struct deadline *deadline, int64_t ms)
{
    deadline->due_at = clock_steady_ms() + ms;
    timer_set(deadline->timer, ms);
}

void deadline_stop(struct deadline *deadline)
{
    timer_stop(deadline->timer);
}

void deadline_free(struct deadline *deadline)
{
    timer_free(deadline->timer);
    free(deadline);
}
