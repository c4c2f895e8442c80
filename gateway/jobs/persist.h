/* Keeps a job's record in Redis up to date. Writes are sent at once and not waited for; whenever
 * none is left unanswered, or Redis is away, the job's `settled` timer is set. */
#pragma once

#include "protocol/base/call.h"
#include "protocol/base/error.h"

struct job;

/* The large parts of a record, which are written only when they have changed. */
enum job_part {
    PART_TICKET = 1,
    PART_STAGED = 2
};

struct persistence {
    struct job_write *writes; /* sent, and not yet answered */
    struct call *recall;
    int64_t epoch;      /* 0 while it is being taken */
    bool taken;         /* Redis knows that this lease is ours */
    bool recalled;      /* we know what Redis had on it before */
    bool intact;        /* Redis has all of it but `changed_parts` */
    bool spares_ticket; /* Redis may have one that was never read here */
    unsigned changed_parts;
    struct deferred_move *deferred; /* may be NULL */
    char *final_record;             /* of a job that has ended */
    char *end_note;
};

/* `reason` makes the write an event too, and may be NULL. */
void persist_save(struct job *job, const char *reason);

/* The same for a move that no promise rests on. It goes with the next write, if that comes soon. */
void persist_defer(struct job *job, const char *reason);

/* Writes such a move now. */
void persist_flush(struct job *job);

/* The job has a new result, which replaces any that Redis has, read or not. */
void persist_note_staged(struct persistence *persistence);

/* Whether Redis has confirmed that this lease is ours, so that a restart would find it. */
bool persist_has_been_saved(const struct job *job);

/* Whether Redis has confirmed the job as it is now. */
bool persist_is_safe(const struct job *job);

/* Whether there is nothing to wait for: it is safe, or Redis is away and no replica can adopt it.
 */
bool persist_is_settled(const struct job *job);

void persist_clear(struct persistence *persistence);
