/* What the parts of a backend share: its slots, health, poller and turns. backend.c owns it and
 * alone changes it, so no part calls back into the backend. */
#pragma once

#include "gateway/config/config.h"
#include "gateway/pool/arbiter.h"

/* Over all backends but the shadows. */
struct slot_cap {
    int64_t max; /* `pool.max_slots`, or INT64_MAX */
    int64_t busy;
};

struct backend_context {
    struct loop *loop;
    const struct arbiter *arbiter;
    const char *work_folder;
    const char *name;
    struct judge *judge;
    const struct backend_config *config;      /* a reload may replace it */
    const struct backend_language *languages; /* as many as in `config`; these stay */
    int64_t patience_ms;                      /* `jobs.patience` */
    struct slot_cap *cap;
    bool is_drained;
    bool is_off_hours;
    bool is_retired; /* a reload has removed or replaced it */

    /* Only plans what it will do, so it can be called in the middle of anything. */
    void (*changed)(void *owner, bool health_too);
    void *owner;
};

/* An absence is planned, and so is no fault. */
static inline bool context_is_absent(const struct backend_context *context)
{
    return context->is_drained || context->is_off_hours;
}

static inline void context_load_changed(const struct backend_context *context)
{
    context->changed(context->owner, false);
}

static inline void context_health_changed(const struct backend_context *context)
{
    context->changed(context->owner, true);
}
