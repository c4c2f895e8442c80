/* What this gateway measures of its jobs and backends: its share of the figures in Redis, and what
 * the findings need to know of the recent past. Times are steady, unless they say otherwise. */
#pragma once

#include "gateway/jobs/intake.h"

struct backend_pace {
    int64_t answered_at; /* when it last gave a result; 0 if it has given none */
    int64_t busy_since;  /* it has said "busy", and given no result since; else 0 */

    /* Of the time that it took over each of its latest jobs; 0 before the first. */
    int64_t median_ms;
    int64_t longest_ms;
};

NEVER_NULL struct meter *meter_new(const struct jobs *jobs, const struct intake *intake);
void meter_free(struct meter *meter);

/* Looks at the slots. The more often, the more exact their figures are. */
void meter_sample(struct meter *meter, int64_t replicas);

/* After each change of a job's state. */
void meter_note_move(struct meter *meter, const struct job *job);

/* Adds what has been measured since the last time to Redis. Without Redis it is kept for later. */
void meter_publish(struct meter *meter);

struct backend_pace meter_pace(const struct meter *meter, const char *backend);

/* For how long the gateway has had more jobs than slots, without finding the Server's queue empty.
 * 0 if that is not so now. */
int64_t meter_full_ms(const struct meter *meter);
