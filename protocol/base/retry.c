#include "protocol/base/retry.h"

#include <sodium.h>
#include <sys/param.h>

int64_t backoff_next(struct backoff *backoff, int64_t at_least_ms)
{
    int64_t full = MIN(MAX(backoff->current_ms * 2, backoff->first_ms), backoff->ceiling_ms);
    int64_t jittered = full - randombytes_uniform((uint32_t)(full / 2 + 1));

    backoff->current_ms = full;
    return MAX(jittered, at_least_ms);
}

void backoff_reset(struct backoff *backoff)
{
    backoff->current_ms = 0;
}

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
