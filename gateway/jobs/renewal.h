/* Keeps the leases of all held jobs, with one timer, and hands them back on a stop. */
#pragma once

#include "gateway/jobs/job.h"

/* What a claim asks for. */
int64_t renewal_first_lease_ms(const struct config *config);

/* `granted_ms` is 0 if the Server did not say. */
int64_t renewal_interval_ms(int64_t asked_ms, int64_t granted_ms);

NEVER_NULL struct renewal *renewal_new(struct jobs *jobs);
void renewal_free(struct renewal *renewal);

/* A job has just been claimed. */
void renewal_note_claim(struct renewal *renewal, struct job *job, int64_t granted_ms);

/* For leases of unknown age. */
void renewal_renew_now(struct renewal *renewal);

/* Stops the work on every job, of which there is at least one, and tries once to release them.
 * Those that are still held when `done` runs could not be. */
void renewal_release_all(struct renewal *renewal, void (*done)(void *context), void *context);
