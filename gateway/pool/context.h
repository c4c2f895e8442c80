/* What the parts of a backend share: its slots, health, poller and turns. backend.c owns it and
 * alone changes it, so no part calls back into the backend. */
#pragma once

#include "gateway/config/config.h"
#include "gateway/pool/arbiter.h"

struct backend_context {
    struct loop *loop;
    const struct arbiter *arbiter;
    const char *work_folder;
    const char *name;
    struct judge *judge;
    const struct backend_config *config;      /* a reload may replace it */
    const struct backend_language *languages; /* as many as in `config`; these stay */
    int64_t patience_ms;                      /* `jobs.patience` */
    bool is_drained;
    bool is_retired; /* a reload has removed or replaced it */

    /* Only plans what it will do, so it can be called in the middle of anything. */
    void (*changed)(void *owner, bool health_too);
    void *owner;
};

static inline void context_load_changed(const struct backend_context *context)
{
    context->changed(context->owner, false);
}

static inline void context_health_changed(const struct backend_context *context)
{
    context->changed(context->owner, true);
}
