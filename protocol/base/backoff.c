#include "protocol/base/backoff.h"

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
