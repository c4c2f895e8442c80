#include "gateway/jobs/appetite.h"

#include <sys/param.h>

int64_t appetite(struct holdings holdings, struct pool_load load, int64_t max_parked)
{
    /* Parked jobs want no working slot, so one outage does not idle the rest of the pool. */
    int64_t parked = holdings.parked + load.stranded + load.marooned;
    int64_t queued = holdings.waiting - load.stranded;
    int64_t judging = MAX(holdings.judging - load.marooned, 0);
    int64_t cap = 2 * (load.usable_slots - load.others_slots);
    int64_t under_cap = cap - holdings.arriving - queued - judging;

    /* A few are fetched ahead. A job that waits beside a free slot cannot use that slot, so then it
     * does not count as one of the few. */
    int64_t ahead = MAX(2, load.usable_slots / 4);
    int64_t wanted = load.free_slots + ahead - holdings.arriving - (load.free_slots ? 0 : queued);

    return parked >= MAX(max_parked, 1) ? 0 : MAX(0, MIN(under_cap, wanted));
}
