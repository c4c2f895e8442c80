/* What replicas, and the Runners of a pool, share of a backend: its slots, and its turn to be sent
 * to. */
#pragma once

#include "gateway/pool/arbiter.h"
#include "gateway/redis/redis.h"

/* Without the last turn's notes, the gateway's own submissions look like a stranger's. */
#define SHARES_TURN_KEEP_MS (STRANGER_MEMORY_MS + DAY_MS)

/* After a loss of Redis the decision is a refusal. `is_foreign` says that it was refused because
 * another instance has the job. */
typedef void share_done_fn(void *context, const struct decision *decision, bool is_foreign);

struct call *shares_take_slot(struct redis *redis, const struct slot_request *request,
                              const struct pool_config *pool, share_done_fn *done, void *context);
void shares_free_slot(struct redis *redis, const struct slot_request *request,
                      const struct pool_config *pool);
void shares_leave_line(struct redis *redis, const char *backend);

/* Sets right what Redis has of this instance's slots on each backend that is added, after it may
 * have missed some. With `frees_dead`, those of instances that have stopped beating are freed too.
 */
struct script shares_begin_count(const struct redis *redis, bool frees_dead);
void shares_add_to_count(struct script *script, const struct redis *redis, const char *backend,
                         const struct slot_request *const *held, size_t count,
                         const struct pool_config *pool);

struct call *shares_take_turn(struct redis *redis, const struct turn_request *request,
                              share_done_fn *done, void *context);
void shares_pass_turn(struct redis *redis, const struct turn_request *request,
                      json_object *previous);

/* Gives work that is no job of the Server's the record that a turn needs. `ticket` may be NULL. */
struct call *shares_save_guest(struct redis *redis, const char *id, const char *ticket,
                               link_reply_fn *done, void *context);

/* The argument by which slots and turns know a job. */
void shares_add_job_name(struct script *script, const struct redis *redis, const char *job_id);
