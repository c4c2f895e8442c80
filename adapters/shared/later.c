#include "adapters/shared/later.h"

#include "protocol/base/timer.h"

struct later {
    struct call call;
    struct timer *timer;
    enum outcome outcome;
    char *why;
    outcome_fn *done;
    void *context;
};

static void later_free(struct call *call)
{
    struct later *later = (struct later *)call;

    timer_free(later->timer);
    free(later->why);
    free(later);
}

static void tell(void *context)
{
    struct later *later = context;

    later->done(later->context, later->outcome, later->why);
    later_free(&later->call);
}

struct call *outcome_later(struct loop *loop, enum outcome outcome, const char *why,
                           outcome_fn *done, void *context)
{
    struct later *later = xcalloc(1, sizeof *later);

    *later = (struct later){.call = {later_free},
                            .timer = timer_new(loop, tell, later),
                            .outcome = outcome,
                            .why = xstrdup(why),
                            .done = done,
                            .context = context};
    timer_set(later->timer, 0);
    return &later->call;
}
