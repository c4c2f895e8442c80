/* The backends, and the tasks that wait for them. The pool places a task, tries it again elsewhere
 * when a backend fails, and decides when to give up. */
#pragma once

#include "gateway/pool/load.h"
#include "gateway/pool/vouch.h"
#include "protocol/runner/identity.h"

struct pool_setup {
    struct loop *loop;
    const struct config *config;
    const struct arbiter *arbiter; /* NULL for a pool that shares with nobody */
    const char *work_folder;
    const struct identity *identity; /* gives the backends' secret; NULL for a random one */
    const char *only;               /* the one backend or group to run solutions on; NULL for all */
    bool only_looks;                /* no work will be submitted */
    bool ignores_absences;          /* `hours` and `drained`, so that such a backend can be tried */
    bool awaits_absences;           /* however long they last, and not only for `jobs.patience` */
    bool is_one_off;                /* one job will be, so no other can show that a backend works */
    void (*changed)(void *context); /* its load or its health; may be NULL */
    void *context;
};

/* What the pointers name, but for the identity and the configuration, must outlast the pool. */
NEVER_NULL struct pool *pool_new(const struct pool_setup *setup);

/* Every task must be over or cancelled. */
void pool_free(struct pool *pool);

/* Borrows the task until its `done` is called, from which it may be submitted again. */
struct call *pool_submit(struct pool *pool, struct task *task);

/* Backends come, go and change. Work under way ends where it is. */
void pool_reconfigure(struct pool *pool, const struct config *config);

/* A drained backend gets no new work. See backend_list_drain(). */
void pool_drain(struct pool *pool, struct drains drains);

/* Cancels a job's attempt, if it has one, and places it afresh: elsewhere, if it can be. A judge
 * that has the submission keeps it. False if the pool does not have the job. */
bool pool_retry(struct pool *pool, const char *job_id, const char *why);

/* Cancels every attempt, or only those on judges that store submissions, so that each must ask for
 * a slot again. */
void pool_interrupt(struct pool *pool, bool only_sends, const char *why);

/* The judge has asked another gateway to leave it alone for so long. */
void pool_keep_quiet(struct pool *pool, const char *name, int64_t ms);

/* The slots that are held or being asked for under a backend's name. The caller frees the array. */
const struct slot_request **pool_list_slots(const struct pool *pool, const char *name,
                                            size_t *count);

/* Shows each task that no backend here can take for now. `visit` may cancel it. */
void pool_visit_blocked(struct pool *pool, void (*visit)(void *context, const struct task *task),
                        void *context);

/* The backend that a ticket belongs to, which may have been renamed since. NULL if none
 * is left for that site. A NULL site is any. */
const struct backend_config *pool_find_site(const struct pool *pool, const char *name,
                                            const char *site);

/* Whether any backend, healthy or not, is meant for such work. */
bool pool_serves(const struct pool *pool, const struct needs *needs);

/* Whether any backend of a kind takes a problem type, in whatever language. */
bool pool_has(const struct pool *pool, enum adapter_kind kind, const char *problem_type);

/* Slots that one job may borrow for some of its tests. */
struct spare_slots {
    int64_t count;           /* free now, or once a first probe has passed */
    struct backend *backend; /* has one now; NULL if none does */
    bool is_for_one_test;    /* since another Runner may want it back */
};

/* In the group of the backend that has the job. There are none while another task wants a slot. */
struct spare_slots pool_spare_slots(struct pool *pool, const struct backend *lead,
                                    const struct needs *needs);

/* Waits for a check that vouches for a loss on the backend of that name. `language` is an id if the
 * loss puts that in doubt too, and else NULL. */
struct call *pool_vouch(struct pool *pool, const char *name, const char *language, struct loss loss,
                        vouch_fn *done, void *context);

/* A test that one backend had failed has passed on another. */
void pool_note_overruling(struct pool *pool, const char *failed_on, const char *passed_on);

/* NULL if there is none of that name. It lasts as those of pool_backends() do. */
struct backend *pool_find(const struct pool *pool, const char *name);

/* Says whether tasks are about to be submitted. */
void pool_expect_work(struct pool *pool, bool expected);

struct pool_load pool_load(const struct pool *pool);
bool pool_has_free_slot(const struct pool *pool);

/* It is never 0, and stays the same for as long as the backends and their loads do. */
uint64_t pool_version(const struct pool *pool);

/* Adds the problem types of the backends that are neither down nor absent, and those that need no
 * backend. */
void pool_list_types(const struct pool *pool, struct string_list *types);

/* They last until the next turn of the loop, or for ever in a pool that is not reconfigured. */
const struct backend *const *pool_backends(const struct pool *pool, size_t *count);
const struct config *pool_config(const struct pool *pool);
