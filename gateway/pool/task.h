/* Work inside the pool, with what it has been through. This is where it is decided which backend
 * gets it and when it is hopeless; pool.c keeps the queue. */
#pragma once

#include "gateway/pool/pool.h"
#include "gateway/pool/roster.h"

struct task {
    struct work *work;
    const struct roster *roster;
    struct setback *setbacks; /* one for each backend that gave no result */
    char *last_setback;
    int strikes;

    int64_t paused_until; /* unless 0, it goes to no backend that set it back */
    bool pause_starves;   /* the pause counts as time without a working backend */
    struct backoff pauses;

    int64_t starved_ms;
    int64_t starving_since; /* 0 while it has a working backend */
};

void task_init(struct task *task, struct work *work, const struct roster *roster);
void task_destroy(struct task *task);

/* The backend that should take it now, or NULL. It starts the probes that it is waiting for. */
struct member *task_choose(struct task *task);

void task_note_setback(struct task *task, struct member *member, enum outcome outcome,
                       const char *why, int64_t took_ms);

/* Starts its strikes, pauses and patience afresh. Unless it is NULL, `member` becomes its last
 * choice. */
void task_start_afresh(struct task *task, const struct member *member);

/* The member is about to be freed. */
void task_forget(struct task *task, const struct member *member);

/* The best that any backend meant for it can offer. */
enum prospect {
    PROSPECT_NONE,     /* down, drained, broken in its language, or without its problem */
    PROSPECT_DOUBTFUL, /* overloaded, to be left alone, or on trial */
    PROSPECT_GOOD,
};

enum prospect task_prospect(const struct task *task);

/* Runs or stops the clock that `jobs.patience` is measured on. */
void task_set_starving(struct task *task, bool starving);

/* Whether it is time to give up; if so, `reason` is for the Server. */
bool task_is_hopeless(struct task *task, int64_t patience_ms, struct error *reason);
