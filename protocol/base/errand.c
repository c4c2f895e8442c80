#include "protocol/base/errand.h"

void errand_init(struct errand *errand, struct loop *loop, timer_fn *attempt, void *context)
{
    *errand = (struct errand){.timer = timer_new(loop, attempt, context), .backoff = BACKOFF_QUICK};
}

void errand_start(struct errand *errand)
{
    if (!errand_is_active(errand))
        timer_set(errand->timer, 0);
}

void errand_retry(struct errand *errand, int64_t at_least_ms)
{
    timer_set(errand->timer, backoff_next(&errand->backoff, at_least_ms));
}

bool errand_is_active(const struct errand *errand)
{
    return errand->call || timer_is_set(errand->timer);
}

void errand_stop(struct errand *errand)
{
    call_cancel(&errand->call);
    timer_stop(errand->timer);
    backoff_reset(&errand->backoff);
}

void errand_destroy(struct errand *errand)
{
    call_cancel(&errand->call);
    timer_free(errand->timer);
}
