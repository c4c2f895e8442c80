#include "protocol/base/retry.h"

void retry_init(struct retry *retry, struct loop *loop, timer_fn *attempt, void *context)
{
    *retry = (struct retry){.timer = timer_new(loop, attempt, context), .backoff = BACKOFF_QUICK};
}

void retry_start(struct retry *retry)
{
    if (!retry_is_active(retry))
        timer_set(retry->timer, 0);
}

void retry_later(struct retry *retry, int64_t at_least_ms)
{
    timer_set(retry->timer, backoff_next(&retry->backoff, at_least_ms));
}

bool retry_is_active(const struct retry *retry)
{
    return retry->call || timer_is_set(retry->timer);
}

void retry_stop(struct retry *retry)
{
    call_cancel(&retry->call);
    timer_stop(retry->timer);
    backoff_reset(&retry->backoff);
}

void retry_destroy(struct retry *retry)
{
    call_cancel(&retry->call);
    timer_free(retry->timer);
}
