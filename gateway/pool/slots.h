/* A backend's slots. Each call that makes the judge work holds one, a probe's too. A slot counts as
 * busy from the moment that it is asked for, and may be used once the arbiter has granted it. */
#pragma once

#include "gateway/pool/context.h"

enum slot_stage {
    SLOT_STARTING, /* its work has not yet reached the adapter */
    SLOT_RUNNING,
    SLOT_WATCHING, /* it only waits for what the judge has stored */
    SLOT_STAGE_COUNT,
};

enum slot_kind {
    SLOT_ORDINARY,
    SLOT_DUE,     /* see `is_due` in struct slot_request */
    SLOT_SPARE,   /* borrowed for some of a job's tests */
    SLOT_SUSPECT, /* for a job that may be crashing its judges */
    SLOT_ALONE,   /* the same, with the backend to itself */
    SLOT_KIND_COUNT,
};

NEVER_NULL struct slots *slots_new(const struct backend_context *context);

/* None may be held. */
void slots_free(struct slots *slots);

int64_t slots_busy(const struct slots *slots);
int64_t slots_in_stage(const struct slots *slots, enum slot_stage stage);
int64_t slots_of_kind(const struct slots *slots, enum slot_kind kind);

/* While they are reserved, none is free, so the backend empties for a job that must run alone.
 * After that, other jobs have it for at least as long before it can be reserved again. */
bool slots_can_be_reserved(const struct slots *slots);
bool slots_are_reserved(const struct slots *slots);
void slots_reserve(struct slots *slots);
void slots_end_reservation(struct slots *slots);

/* Gives none out for so long, unless a pause is under way already. */
void slots_pause(struct slots *slots, int64_t ms);
bool slots_are_paused(const struct slots *slots);

/* Whether a job has been refused a slot that other gateways hold, and still waits for one. */
bool slots_are_awaited(const struct slots *slots);
void slots_stop_awaiting(struct slots *slots);

/* After a call: pauses for as long as the judge has asked to be left alone. */
void slots_heed_quiet(struct slots *slots);

/* Appends those that are held or being asked for to an array, which the caller frees. */
void slots_list(const struct slots *slots, const struct slot_request ***list, size_t *count);

struct slot;

/* `slot` is NULL if other gateways have them all. The slots then pause for a moment. */
typedef void slot_fn(void *context, struct slot *slot);

/* One must be free, unless it is SLOT_DUE. `job_id` is borrowed. */
struct call *slot_ask(struct slots *slots, const char *job_id, enum slot_kind kind, slot_fn *done,
                      void *context);

/* For a probe, which waits until it gets one. */
struct call *slot_await(struct slots *slots, slot_fn *done, void *context);

enum slot_kind slot_kind(const struct slot *slot);

/* A slot never goes back to an earlier stage. */
void slot_advance(struct slot *slot, enum slot_stage stage);

/* While the judge may have the submission, freeing the slot here frees no room there. */
void slot_set_stored(struct slot *slot, bool is_stored);

/* NULL is allowed. */
void slot_free(struct slot *slot);
