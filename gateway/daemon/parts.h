/* What a running gateway is made of. Only this folder sees it. */
#pragma once

#include "gateway/daemon/state_dir.h"
#include "gateway/jobs/intake.h"
#include "gateway/jobs/replicas.h"
#include "gateway/monitor/monitor.h"
#include "gateway/web/web.h"

/* A stop goes through these in order. Each has a deadline, and another signal ends it early. */
enum phase {
    PHASE_RUNNING,
    PHASE_FINISHING, /* no claims; held jobs have `jobs.stop_grace` to end */
    PHASE_SETTLING,  /* the last claims come back, so that their jobs are released too */
    PHASE_RELEASING, /* without a replica to take them, the rest go back to the Server */
    PHASE_FLUSHING,  /* Redis gets the last writes */
};

struct daemon {
    const struct config *config; /* as at the start; `jobs.config` is the latest */
    struct state_dir state;
    struct identity identity;

    struct workspace workspace;
    struct jobs jobs;
    struct renewal *renewal;
    struct replicas *replicas;
    struct intake *intake;
    struct trials *trials;
    struct heartbeat *heartbeat;
    struct monitor monitor;
    struct publisher *publisher;
    struct controls *controls;
    struct web *web; /* NULL without http.listen */

    struct stop_signals *signals;
    struct timer *review;
    struct timer *trim;
    struct timer *deadline;
    enum phase phase;
    bool failed;
};
