/* The calls about a calibration trial. Each is one try, and is safe to repeat. */
#pragma once

#include "protocol/runner/calls.h"
#include "protocol/runner/claim.h"

/* The pointers borrow from `document`. */
struct trial_claim {
    json_object *document;
    struct lease lease;
    struct stored_file package;
};

/* Keeps a reference to `document`, which may be NULL. False if it is no trial. */
bool trial_claim_read(struct trial_claim *claim, json_object *document);
void trial_claim_clear(struct trial_claim *claim);

/* A reply that is OK has a trial as its body, or no body. REPLY_MISSING: the Server has no trials.
 */
struct call *trial_claim(struct session *session, int64_t lease_ms, reply_fn *done, void *context);

struct call *trial_renew(struct session *session, struct lease lease, int64_t lease_ms,
                         reply_fn *done, void *context);

/* One of the two texts is NULL. */
struct call *trial_report(struct session *session, struct lease lease, const char *measurement,
                          const char *failure, reply_fn *done, void *context);

/* Puts the first few warnings about the package into whichever of a report's two texts is not NULL,
 * since a trial has no log on the Server. */
void trial_add_warnings(char **measurement, char **failure, const struct string_list *warnings);
