/* The queue for a grader that is sent one submission at a time; see TURN_MS. */
#pragma once

#include "gateway/pool/health.h"

NEVER_NULL struct turns *turns_new(const struct backend_context *context, struct health *health);

/* Nobody may be waiting, or have the turn. */
void turns_free(struct turns *turns);

struct turn {
    int64_t began; /* steady time, no later than the arbiter's grant */
    json_object *previous;
};

/* `turn` is NULL if the backend has stopped taking work. Otherwise turns_pass() must follow. */
typedef void turn_fn(void *context, const struct turn *turn);

/* `job_id` is borrowed until the call ends, or the turn is passed. */
struct call *turns_wait(struct turns *turns, const char *job_id, turn_fn *done, void *context);

/* Ends a job's turn, also one that it took before a restart. `previous` has the notes of a
 * submission that the judge has stored, or NULL. */
void turns_pass(struct turns *turns, const char *job_id, json_object *previous);
