/* The gateway's view of itself. It measures, works out what is wrong, and tells the operator;
 * `status`, the page and the metrics only show that. */
#pragma once

#include <limits.h>

#include "gateway/jobs/intake.h"
#include "gateway/jobs/replicas.h"
#include "gateway/monitor/first_tags.h"

/* The owner fills in the first four before monitor_start(), and keeps the next three true. */
struct monitor {
    const struct jobs *jobs;
    const struct intake *intake;
    const struct replicas *replicas;
    const char *fingerprint;

    bool is_paused; /* by an operator */
    bool is_stopping;
    struct string_list postponed; /* the keys that a reload has left for the next start */

    char host[HOST_NAME_MAX + 1];
    struct meter *meter;
    struct notices *notices;
    struct first_tags first_tags;
    int64_t unjudged; /* submissions that need a rejudge */
    struct call *counting;
    struct timer *sample;
    struct timer *tick;
};

void monitor_start(struct monitor *monitor);

/* Before Redis and the pool go. */
void monitor_destroy(struct monitor *monitor);

/* After a reload. */
void monitor_reconfigure(struct monitor *monitor);

/* After each change of a job's state. */
void monitor_note_move(struct monitor *monitor, const struct job *job);

/* Sends Redis the figures that it does not have yet, as the gateway leaves. */
void monitor_flush(struct monitor *monitor);
