#include "gateway/jobs/quarantine.h"

#include <utlist.h>

#include "gateway/jobs/job.h"

#define ROOM 64

/* After three crashes 64 go on side by side, after four 8, and then one at a time. */
static int64_t room_needed(const struct job *job)
{
    return job->crashes < 3 ? 0 : job->crashes == 3 ? 1 : job->crashes == 4 ? ROOM / 8 : ROOM;
}

static void let_in(struct quarantine *quarantine)
{
    struct job *job;

    while ((job = quarantine->waiting) && quarantine->room_taken + room_needed(job) <= ROOM) {
        DL_DELETE(quarantine->waiting, job);
        job->prev = NULL;
        job->room_taken = room_needed(job);
        quarantine->room_taken += job->room_taken;
        timer_set(job->settled, 0);
    }
}

bool quarantine_admit(struct job *job)
{
    struct quarantine *quarantine = &job->jobs->quarantine;

    if (job->room_taken || !room_needed(job))
        return true;
    if (!job->prev)
        DL_APPEND(quarantine->waiting, job);
    let_in(quarantine);
    return false;
}

void quarantine_leave(struct job *job)
{
    struct quarantine *quarantine = &job->jobs->quarantine;

    if (job->prev) {
        DL_DELETE(quarantine->waiting, job);
        job->prev = NULL;
    }
    quarantine->room_taken -= job->room_taken;
    job->room_taken = 0;
    let_in(quarantine);
}
