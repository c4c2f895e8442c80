#include "gateway/jobs/snag.h"

#include "protocol/base/clock.h"

static bool is_outage(long status)
{
    return status == 0 || status == 401 || status == 408 || status == 429 ||
           (status >= 502 && status <= 504);
}

bool snag_is_hopeless(struct snag *snag, const struct session *session, const struct reply *reply,
                      int64_t patience_ms)
{
    if (!reply->is_local && is_outage(reply->status)) {
        *snag = (struct snag){0};
        return false;
    }
    if (!snag->since)
        snag->since = clock_steady_ms();
    if (session_last_success_ms(session) >= snag->since + patience_ms)
        snag->late_failures++;
    /* The first of them may have left just before the end of an outage. */
    return snag->late_failures > 1;
}
