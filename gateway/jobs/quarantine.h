/* A resumed lease escapes the Server's cap on deliveries, so a job that crashes the gateway could
 * do so for ever. Jobs that were at work in several crashes go on in ever smaller company, until
 * the culprit is alone and is failed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define QUARANTINE_MAX_CRASHES 7

struct job;

struct quarantine {
    struct job *waiting; /* in the order in which they asked */
    int64_t room_taken;
};

/* Whether the job may be worked on now. If not, its `settled` timer fires when it may. */
bool quarantine_admit(struct job *job);

/* The job is no longer worked on, or no longer waits. */
void quarantine_leave(struct job *job);
