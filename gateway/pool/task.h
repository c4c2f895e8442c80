/* A task is a job's turn in the pool: it waits for a backend, is attempted there, and waits again
 * if that gives no result. task.c decides which backend gets it and when it is hopeless, and pool.c
 * keeps the queue. */
#pragma once

#include "gateway/pool/attempt.h"
#include "protocol/base/retry.h"

/* What a task has been through. A zeroed one has been through nothing. */
struct setbacks {
    struct setback *list; /* one for each backend that gave no result */
    char *last;
    int strikes;         /* failures that were its own */
    int shared_failures; /* in which other jobs failed too */
    bool has_done_harm;  /* other jobs failed with it, or its backend went down */

    int64_t paused_until; /* unless 0, it goes to no backend that set it back */
    bool pause_starves;   /* the pause counts as time without a working backend */
    struct backoff pauses;

    int64_t starved_ms;
    int64_t starving_since; /* 0 while it has a working backend */
};

struct task {
    struct call call;

    /* The caller fills these in, and zeroes the rest. It may narrow `needs` during an attempt. */
    const char *job_id;
    struct needs needs;
    bool is_follow_up;    /* of work that has been done, so it goes before new work */
    const char *avoided;  /* a backend to stay away from while another is healthy; may be NULL */
    bool prefers_fastest; /* of the others */
    unsigned inputs;      /* a hash that stands for its tests' inputs; 0 if they are small */
    attempt_fn *start;
    void (*set_back)(void *context, const char *backend, const char *note); /* it waits again */
    void (*done)(void *context, const char *failure); /* NULL: the last attempt's result stands */
    void *context;

    struct pool *pool;
    const struct backend_list *backends;
    struct setbacks setbacks;
    char *failure;       /* once it is hopeless */
    struct timer *alarm; /* while it waits: the end of its pause, or of its patience */
    bool is_blocked;     /* no backend can take it for now */
    bool is_set_aside;
    bool is_culprit; /* it is hopeless, and another delivery would only crash the judges again */
    int64_t submitted_at;
    struct backend *reserved; /* is being emptied for it, or runs it alone */

    struct backend *backend;
    struct call *asking;     /* for a slot; it keeps its place in the queue meanwhile */
    struct attempt *attempt; /* NULL while it waits */
    int64_t attempt_began;
    int64_t outages_at_start; /* of its backend */
    struct task *prev, *next;
};

struct task_queue {
    struct task *waiting; /* oldest first */
    struct task *aside;   /* waiting too, but blocked when they were last looked at */
    struct task *running;
    int64_t blocked;
};

/* The backend that should take it now, or NULL. It starts the probes that it is waiting for. */
struct backend *task_choose(struct task *task);

/* Whether the backend scores as the first one for such work does, as far as that is known. Health
 * and load have no say, so that one source always gets one score. */
bool task_suits_scoring(const struct task *task, const struct backend *backend);

enum slot_kind task_slot_kind(const struct task *task, const struct backend *backend);
void task_end_reservation(struct task *task);

/* Whether it would take the next free slot of a backend that works, or could show whether one
 * without a probe does. A task that has just failed there is no use for either. */
bool task_awaits(const struct task *task, const struct backend *backend);

/* The first in a list that does; NULL if there is none. */
struct task *tasks_find_awaiting(struct task *list, const struct backend *backend);

/* Its attempt has ended with a result. */
void task_note_result(const struct task *task);

/* Its attempt has ended without a result. */
void task_note_setback(struct task *task, enum outcome outcome, const char *why);

/* Forgets its strikes, pauses and patience. Unless it is NULL, `backend` becomes its last choice.
 */
void task_start_afresh(struct task *task, struct backend *backend);

/* The backend is about to be closed. */
void task_forget(struct task *task, const struct backend *backend);

/* The best that any backend meant for it can offer. */
enum prospect {
    PROSPECT_NONE, /* down, absent, broken in its language, or without its problem */
    PROSPECT_POOR, /* overloaded, to be left alone, or on trial */
    PROSPECT_GOOD,
};

enum prospect task_prospect(const struct task *task);

/* Whether every backend that is meant for it is drained or outside its hours. */
bool task_awaits_absent_only(const struct task *task);

/* Runs or stops the clock that `jobs.patience` is measured on. */
void task_set_starving(struct task *task, bool starving);

/* Whether it is time to give up; if so, `reason` is for the Server. */
bool task_is_hopeless(struct task *task, int64_t patience_ms, struct error *reason);
