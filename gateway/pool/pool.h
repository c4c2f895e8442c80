/* The backends, and the work that waits for them. The pool places work, tries it again elsewhere
 * when a backend fails, and decides when to give up. */
#pragma once

#include "gateway/pool/attempt.h"
#include "protocol/runner/identity.h"

/* Borrowed until its call ends. The demand may be narrowed during an attempt. */
struct work {
    const char *job_id;
    struct demand demand;
    attempt_fn *attempt;

    /* An attempt gave no result, and the work waits again. */
    void (*set_back)(void *context, const char *backend, enum outcome outcome, const char *why);

    /* The last attempt's result stands, unless there is a failure, which says why none does. */
    void (*done)(void *context, const char *failure);
    void *context;
};

struct pool_setup {
    struct loop *loop;
    const struct config *config;
    const char *work_folder;
    const struct identity
        *identity;    /* the backends' secret comes from it; with NULL, it is random */
    const char *only; /* the one backend or group to run solutions on; NULL for all */
    void (*changed)(void *context); /* its load or its health; may be NULL */
    void *context;
};

/* What the pointers name, but for the identity, must outlast the pool. */
NEVER_NULL struct pool *pool_new(const struct pool_setup *setup);

/* All work must be over or cancelled. */
void pool_free(struct pool *pool);

struct call *pool_submit(struct pool *pool, struct work *work);

/* Whether any backend, healthy or not, is meant for such work. */
bool pool_serves(const struct pool *pool, const struct demand *demand);

/* Whether any backend of a kind takes a problem type, in whatever language. */
bool pool_has(const struct pool *pool, enum adapter_kind kind, const char *problem_type);

/* Slots that one job may borrow for some of its tests. */
struct spare_slots {
    int64_t count;         /* free now, or once a first probe has passed */
    struct member *member; /* has one now; NULL if none does */
};

/* In the group of the backend that has the job. There are none while other work wants a slot. */
struct spare_slots pool_spare_slots(struct pool *pool, const struct member *lead,
                                    const struct demand *demand);

/* Says whether work is about to be submitted. */
void pool_expect_work(struct pool *pool, bool expected);

/* Backends for checkers only are left out, since they make no room for a job. */
struct pool_load {
    int64_t usable_slots;
    int64_t free_slots;
    int64_t stranded; /* waiting work whose backends are all down */
};

struct pool_load pool_load(const struct pool *pool);

/* Adds the problem types of the backends that are not down, and those that need no backend. */
void pool_list_types(const struct pool *pool, struct string_list *types);

const struct member *pool_members(const struct pool *pool, size_t *count);
const struct config *pool_config(const struct pool *pool);
