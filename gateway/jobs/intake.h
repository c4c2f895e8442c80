/* Claims jobs while there is room for them. */
#pragma once

#include "gateway/jobs/renewal.h"

NEVER_NULL struct intake *intake_new(struct jobs *jobs, struct renewal *renewal);
void intake_free(struct intake *intake);

/* Opens as many claims as are called for now. A claim that is open stays open whatever happens to
 * the room, since closing it could lose a job that is on its way. */
void intake_consider(struct intake *intake);

/* Quick claims are left to end. */
void intake_close_long_poll(struct intake *intake);

/* The same, and no claim is opened during the pause. */
void intake_pause(struct intake *intake, bool paused);
bool intake_is_paused(const struct intake *intake);

/* The same, for good. */
void intake_stop(struct intake *intake);

bool intake_is_idle(const struct intake *intake);

/* Whether the latest claim found the Server's queue empty, and claims are still being made. */
bool intake_found_no_job(const struct intake *intake);

/* Whether jobs are on their way to the pool, or the Server seems to have a backlog. */
bool intake_expects_jobs(const struct intake *intake);

struct held_jobs {
    int64_t arriving; /* claimed or fetching */
    int64_t waiting;
    int64_t judging;
    int64_t parked; /* staged, delivering, or unable to get a file */
};

/* How many more jobs the gateway should take. */
int64_t intake_room(struct held_jobs held, struct pool_load load, int64_t max_parked);
